/* The output formats. Write errors are caught when the stream is closed. */
#ifndef GEMMFAULT_OUTPUT_FORMAT_H
#define GEMMFAULT_OUTPUT_FORMAT_H

#include "output/page.h"

#include <stdio.h>

struct format {
    const char *name;
    const char *ending; /* Of a file's name, where that is usually not `name`. */
    bool wants_samples, wants_stacks, has_pictures;
    bool is_report; /* It stands alone, so it carries the machine, the command and the warnings. */
    bool is_posted; /* So it is private by default. */
    bool (*write)(FILE *stream, const struct page *page, struct error *error);
};

extern const struct format format_text, format_tsv, format_csv, format_markdown, format_json,
    format_svg, format_folded, format_html, format_speedscope;

/* NULL past the last. */
const char *format_name(size_t index);
/* In any letter case. NULL if it stands for none. */
const char *format_name_of_ending(const char *ending);
/* NULL if there is none of that name. */
const struct format *format_find(const char *name);

/* Writes text for XML or HTML, within an element or an attribute. */
void markup_write(FILE *stream, const char *text);

/* Writes text for a terminal, wrapped at 100 columns, from column `at`, with a hanging indent. */
void text_wrap(FILE *stream, const char *text, size_t at, size_t indent);

#endif
