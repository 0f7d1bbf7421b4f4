/* TSV and CSV: a header line and the rows at full precision. Null is an empty field. */
#include "output/format.h"

#include "base/record.h"

#include <stdlib.h>
#include <string.h>

static void write_tsv_field(FILE *stream, const char *guard, const char *text)
{
    fputs(guard, stream);
    for (; *text; text++) {
        static const char special[] = "\t\n\r\\";
        const char *found = strchr(special, *text);
        if (found)
            fprintf(stream, "\\%c", "tnr\\"[found - special]);
        else
            fputc(*text, stream);
    }
}

static void write_csv_field(FILE *stream, const char *guard, const char *text)
{
    const char *quote = strpbrk(text, ",\"\n\r") ? "\"" : "";
    fprintf(stream, "%s%s", quote, guard);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(quote, stream);
}

static void write_rows(FILE *stream, const struct page *page, char separator,
                       void (*write_field)(FILE *, const char *, const char *))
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
            /* A spreadsheet would run such text as a formula. */
            const bool formula = json_is_string(value) && *text && strchr("=+-@\t\r", *text);
            write_field(stream, formula ? "'" : "", text);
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
