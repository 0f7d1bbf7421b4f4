#include "output/format.h"

#include "base/record.h"

static json_t *chosen_part(const json_t *row, const json_t *columns)
{
    json_t *part = json_object();
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *name = array_text(columns, i);
        json_object_set(part, name,
                        record_has(row, name) ? json_object_get(row, name) : json_null());
    }
    return part;
}

static bool write_json(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    json_t *result = json_copy(page->result);
    if (page->columns_chosen) {
        const json_t *whole = record_get(page->result, page->table);
        json_t *rows = json_array();
        for (size_t i = 0; i < json_array_size(whole); i++)
            json_array_append_new(rows, chosen_part(json_array_get(whole, i), page->columns));
        record_give(result, page->table, rows);
    }
    json_dumpf(result, stream, JSON_INDENT(1) | RECORD_DUMP_FLAGS);
    fputc('\n', stream);
    json_decref(result);
    return true;
}

const struct format format_json = {.name = "json", .wants_samples = true, .write = write_json};
