#include "output/format.h"

#include <string.h>

static const struct format *const formats[] = {&format_text,     &format_tsv,  &format_csv,
                                               &format_markdown, &format_json, &format_svg,
                                               &format_folded,   NULL};

const char *format_name(size_t index)
{
    return formats[index] ? formats[index]->name : NULL;
}

const struct format *format_find(const char *name)
{
    const struct format *const *at = formats;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}
