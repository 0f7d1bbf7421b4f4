/* TSV and CSV: a header line and the rows at full precision. Null is an empty field. */
#include "output/format.h"

#include "base/record.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A spreadsheet would run it, also after spaces, or inside quotes that it takes off. */
static const char *guard_for(const char *text, const char *skipped)
{
    const char first = text[strspn(text, skipped)];
    return first && strchr("=+-@\t\r", first) ? "'" : "";
}

/* Gives the `special` bytes to the caller, one at a time; 0 at the end. */
static char write_until(FILE *stream, const char **text, const char *special)
{
    const size_t length = strcspn(*text, special);
    text_write_visible(stream, *text, length);
    *text += length + 1;
    return (*text)[-1];
}

/* A quote at the start would swallow the fields that follow. */
static void write_tsv_field(FILE *stream, const char *text, bool is_text)
{
    static const char special[] = "\t\n\r\\";
    fputs(*text == '"' ? "'" : is_text ? guard_for(text, " ") : "", stream);
    for (char found; (found = write_until(stream, &text, special));)
        fprintf(stream, "\\%c", "tnr\\"[strchr(special, found) - special]);
}

/* Some spreadsheets divide at semicolons and tabs too. */
static void write_csv_field(FILE *stream, const char *text, bool is_text)
{
    const char *quote = strpbrk(text, ",;\t\"\n\r") ? "\"" : "";
    fprintf(stream, "%s%s", quote, is_text ? guard_for(text, " \"") : "");
    for (char found; (found = write_until(stream, &text, "\t\"\n\r"));)
        fprintf(stream, found == '"' ? "\"%c" : "%c", found);
    fputs(quote, stream);
}

static void write_rows(FILE *stream, const struct page *page, char separator,
                       void (*write_field)(FILE *, const char *, bool))
{
    const json_t *rows = record_get(page->result, page->table);
    const size_t width = json_array_size(page->columns);
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        for (size_t i = 0; i < width; i++) {
            const json_t *name = json_array_get(page->columns, i);
            const json_t *value =
                line ? json_object_get(json_array_get(rows, line - 1), json_string_value(name))
                     : name;
            char *text = value_text(value);
            write_field(stream, text, json_is_string(value));
            fputc(i + 1 < width ? separator : '\n', stream);
            free(text);
        }
    }
}

static bool write_tsv(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    write_rows(stream, page, '\t', write_tsv_field);
    return true;
}

static bool write_csv(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    write_rows(stream, page, ',', write_csv_field);
    return true;
}

const struct format format_tsv = {.name = "tsv", .write = write_tsv};
const struct format format_csv = {.name = "csv", .write = write_csv};
