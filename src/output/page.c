#include "output/page.h"

#include "base/record.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void page_free(struct page *page)
{
    json_decref(page->result);
    json_decref(page->blocks);
    json_decref(page->columns);
    json_decref(page->exact);
    json_decref(page->resolved);
    json_decref(page->labels);
    json_decref(page->request.pivot);
    free(page->title);
    json_decref(page->stacks);
    json_decref(page->plot.captions);
    json_decref(page->plot.rows);
    free(page->plot.title);
    json_decref(page->plot.phases);
    json_decref(page->plot.names);
    json_decref(page->plot.along);
}

static void add_block(struct page *page, const char *kind, json_t *content)
{
    if (!page->blocks)
        page->blocks = json_array();
    json_array_append_new(page->blocks,
                          json_pack("{so sb}", kind, content, "concludes", page->concluding));
}

__attribute__((format(printf, 1, 0))) static json_t *formatted(const char *format,
                                                               va_list arguments)
{
    char *text = text_format_list(format, arguments);
    json_t *value = value_of_text(text);
    free(text);
    return value;
}

void page_heading(struct page *page, const char *text)
{
    add_block(page, "heading", value_of_text(text));
}

void page_text(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_block(page, "text", formatted(format, arguments));
    va_end(arguments);
}

void page_lead(struct page *page, const char *text)
{
    add_block(page, "text", value_of_text(text));
    record_give(json_array_get(page->blocks, json_array_size(page->blocks) - 1), "close",
                json_true());
}

void page_code(struct page *page, const char *text)
{
    add_block(page, "code", value_of_text(text));
}

static json_t *last_block(const struct page *page)
{
    return json_array_get(page->blocks, json_array_size(page->blocks) - 1);
}

void page_fold(struct page *page, const char *text)
{
    page_heading(page, text);
    record_set_flag(last_block(page), "folded", true);
}

void page_fact(struct page *page, const char *label, const char *format, ...)
{
    if (!record_has(last_block(page), "facts") ||
        record_flag(last_block(page), "concludes") != page->concluding)
        add_block(page, "facts", json_array());
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(
        record_get(last_block(page), "facts"),
        json_pack("{so so}", "label", value_of_text(label), "value", formatted(format, arguments)));
    va_end(arguments);
}

void page_item(struct page *page, const struct item *item)
{
    if (!record_has(last_block(page), "items"))
        add_block(page, "items", json_array());
    json_t *record = json_object();
    record_set_text(record, "label", item->label);
    record_set_real(record, "share", item->share);
    record_set_text(record, "name", item->name);
    record_set_text(record, "text", item->text);
    record_set_text(record, "code", item->code && *item->code ? item->code : NULL);
    record_set_text(record, "remark", item->remark);
    json_array_append_new(record_get(last_block(page), "items"), record);
}

void page_series(struct page *page, const char *title, json_t *names, json_t *values, double from,
                 double to)
{
    json_t *series = json_pack("{ss so so}", "label", title, "names", names, "values", values);
    record_set_real(series, "from", from);
    record_set_real(series, "to", to);
    add_block(page, "series", series);
}

void page_flame(struct page *page)
{
    add_block(page, "flame", json_true());
}

void page_table(struct page *page, json_t *columns, json_t *rows)
{
    add_block(page, "columns", columns);
    json_object_set(last_block(page), "rows", rows);
}

void page_table_keys(struct page *page, size_t count)
{
    record_set_count(last_block(page), "keys", count);
}

void page_include(struct page *page, const struct page *other)
{
    for (size_t i = 0; i < json_array_size(other->blocks); i++) {
        json_t *block = json_array_get(other->blocks, i);
        if (record_has(block, "heading")) {
            page_text(page, "%s:", record_text(block, "heading"));
            continue;
        }
        block = json_copy(block);
        record_set_flag(block, "concludes", false);
        json_array_append_new(page->blocks, block);
    }
}

char *page_conclusion(const struct page *page)
{
    for (size_t i = 0; i < json_array_size(page->blocks); i++) {
        const json_t *block = json_array_get(page->blocks, i);
        if (record_flag(block, "concludes") && record_has(block, "text"))
            return text_copy(record_text(block, "text"));
    }
    return NULL;
}

static char *interval_text(const json_t *row, const char *column, int stem)
{
    char *low = text_format("%.*s_low", stem, column);
    char *high = text_format("%.*s_high", stem, column);
    char *text = record_has(row, low)
                     ? text_format("%s..%s", text_number(record_real(row, low)).text,
                                   text_number(record_real(row, high)).text)
                     : text_copy("-");
    free(high);
    free(low);
    return text;
}

char *cell_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return text_copy("-");
    if (json_is_boolean(value))
        return text_copy(json_is_true(value) ? "yes" : "no");
    return json_is_real(value) ? text_copy(text_number(json_real_value(value)).text)
                               : value_text(value);
}

char *page_cell(const struct page *page, const json_t *row, const char *column)
{
    const char *label = json_string_value(json_object_get(page->labels, column));
    const json_t *value = json_object_get(row, label && record_has(row, label) ? label : column);
    const char *suffix = strstr(column, "_interval");
    if (suffix && !value)
        return interval_text(row, column, (int)(suffix - column));
    const char *count = json_string_value(json_object_get(page->resolved, column));
    if (count && json_is_string(value) && record_has(row, count))
        return text_format("%s (%zu)", json_string_value(value), record_count(row, count));
    return json_is_real(value) && array_holds(page->exact, column) ? value_text(value)
                                                                   : cell_text(value);
}

char *column_title(const char *column)
{
    const char *suffix = strstr(column, "_interval");
    return suffix ? text_format("%.*s, 95%% interval", (int)(suffix - column), column)
                  : text_copy(column);
}

char *item_text(const json_t *item)
{
    char *text = text_copy(record_text(item, "name"));
    text_add(&text, ": ", "%s", record_text(item, "text"));
    return text;
}

bool column_is_numeric(const json_t *table, size_t column)
{
    const json_t *rows = record_get(table, "rows");
    const char *name = array_text(record_get(table, "columns"), column);
    if (record_has(table, "keys") && column >= record_count(table, "keys"))
        return true;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *value = json_object_get(json_array_get(rows, i), name);
        if (json_is_number(value))
            return true;
    }
    return strstr(name, "_interval") != NULL;
}
