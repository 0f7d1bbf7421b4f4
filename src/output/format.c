#include "output/format.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

static const struct format *const formats[] = {
    &format_text, &format_tsv,    &format_csv,  &format_markdown,   &format_json,
    &format_svg,  &format_folded, &format_html, &format_speedscope, NULL};

void markup_write(FILE *stream, const char *text)
{
    while (*text) {
        const size_t length = strcspn(text, "<>&\"");
        text_write_visible(stream, text, length);
        text += length;
        if (*text)
            fprintf(stream, "&#%d;", *text++);
    }
}

const char *format_name(size_t index)
{
    return formats[index] ? formats[index]->name : NULL;
}

const char *format_name_of_ending(const char *ending)
{
    for (const struct format *const *at = formats; *at; at++)
        if (strcasecmp((*at)->name, ending) == 0 ||
            ((*at)->ending && strcasecmp((*at)->ending, ending) == 0))
            return (*at)->name;
    return NULL;
}

const struct format *format_find(const char *name)
{
    const struct format *const *at = formats;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}
