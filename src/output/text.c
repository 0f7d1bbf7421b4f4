/* Aligned text that fits 100 columns. */
#include "output/format.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_WIDTH = 100, GAP = 2, CELL_MOST = 44 };

static bool continues_letter(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static size_t width_of(const char *text, size_t bytes)
{
    size_t width = 0;
    for (size_t i = 0; i < bytes; i++)
        width += !continues_letter(text[i]);
    return width;
}

void text_wrap(FILE *stream, const char *text, size_t at, size_t indent)
{
    for (bool first = true; *text; first = false) {
        const size_t length = strcspn(text, " ");
        if (!first && at + 1 + width_of(text, length) > LINE_WIDTH) {
            fprintf(stream, "\n%*s", (int)indent, "");
            at = indent;
        } else if (!first) {
            fputc(' ', stream);
            at++;
        }
        text_write_visible(stream, text, length);
        at += width_of(text, length);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', stream);
}

static size_t indent_of(const json_t *entries)
{
    size_t width = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const size_t length = strlen(record_text(json_array_get(entries, i), "label"));
        width = length > width ? length : width;
    }
    return width + GAP;
}

static void write_labelled(FILE *stream, const char *label, const char *text, size_t indent)
{
    text_write_visible(stream, label, strlen(label));
    fprintf(stream, "%*s", (int)(indent - strlen(label)), "");
    text_wrap(stream, text, indent, indent);
}

static void write_facts(FILE *stream, const json_t *facts)
{
    const size_t indent = indent_of(facts);
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        write_labelled(stream, record_text(fact, "label"), record_text(fact, "value"), indent);
    }
}

/* What does not fit is left out. */
static void write_code_line(FILE *stream, const char *code, size_t indent)
{
    const bool fits = indent + width_of(code, strlen(code)) <= LINE_WIDTH;
    size_t length = strlen(code);
    while (!fits && (continues_letter(code[length]) ||
                     indent + width_of(code, length) + strlen("...") > LINE_WIDTH))
        length--;
    fprintf(stream, "%*s", (int)indent, "");
    text_write_visible(stream, code, length);
    fputs(fits ? "\n" : "...\n", stream);
}

static void write_items(FILE *stream, const json_t *items)
{
    enum { CODE_INDENT = 4 };
    const size_t indent = indent_of(items);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        char *text = item_text(item);
        write_labelled(stream, record_text(item, "label"), text, indent);
        if (record_has(item, "code"))
            write_code_line(stream, record_text(item, "code"), indent + CODE_INDENT);
        if (record_has(item, "remark"))
            write_labelled(stream, "", record_text(item, "remark"), indent);
        free(text);
    }
}

struct column {
    const struct page *page;
    const char *name;
    size_t width;
    bool numeric;
};

/* `row` is NULL for the header. A long cell becomes a reference to a note under the table. */
static char *short_cell(const json_t *row, const struct column *column, json_t *notes)
{
    if (!row)
        return text_copy(strstr(column->name, "_interval") ? "95% interval" : column->name);
    char *text = page_cell(column->page, row, column->name);
    if (strlen(text) <= CELL_MOST)
        return text;
    if (!json_object_get(notes, text))
        json_object_set_new(notes, text, json_integer((json_int_t)json_object_size(notes) + 1));
    char *reference =
        text_format("[%lld]", (long long)json_integer_value(json_object_get(notes, text)));
    free(text);
    return reference;
}

static void write_cell(FILE *stream, const json_t *row, const struct column *column, json_t *notes,
                       size_t *owed)
{
    char *text = short_cell(row, column, notes);
    const size_t padding = column->width - width_of(text, strlen(text));
    if (*text)
        fprintf(stream, "%*s", (int)(*owed + (column->numeric ? padding : 0)), "");
    text_write_visible(stream, text, strlen(text));
    *owed = GAP + (!*text ? *owed + padding : column->numeric ? 0 : padding);
    free(text);
}

/* Columns that do not fit go to a further panel, which repeats the first `keys`. */
static void write_panels(FILE *stream, const struct column *columns, size_t keys, size_t count,
                         const json_t *rows, json_t *notes)
{
    size_t start = keys;
    size_t keys_width = 0;
    for (size_t i = 0; i < keys; i++)
        keys_width += columns[i].width + GAP;
    do {
        size_t end = start;
        for (size_t used = keys_width;
             end < count && (used += columns[end].width + GAP) <= LINE_WIDTH + GAP;)
            end++;
        /* An interval stays with its figure, and a panel has at least one column of its own. */
        if (end < count && end > start + 1 && strstr(columns[end].name, "_interval"))
            end--;
        else if (end == start && end < count)
            end++;
        for (size_t line = 0; line <= json_array_size(rows); line++) {
            const json_t *row = line ? json_array_get(rows, line - 1) : NULL;
            size_t owed = 0;
            for (size_t i = 0; i < keys; i++)
                write_cell(stream, row, &columns[i], notes, &owed);
            for (size_t i = start; i < end; i++)
                write_cell(stream, row, &columns[i], notes, &owed);
            fputc('\n', stream);
        }
        start = end;
    } while (start < count && fputc('\n', stream) != EOF);
}

static void write_table(FILE *stream, const struct page *page, const json_t *table)
{
    const json_t *names = record_get(table, "columns");
    const json_t *rows = record_get(table, "rows");
    const size_t count = json_array_size(names);
    struct column *columns = heap_array(count, sizeof *columns);
    json_t *notes = json_object();
    for (size_t i = 0; i < count; i++) {
        columns[i].page = page;
        columns[i].name = array_text(names, i);
        columns[i].numeric = column_is_numeric(table, i);
        for (size_t line = 0; line <= json_array_size(rows); line++) {
            char *text =
                short_cell(line ? json_array_get(rows, line - 1) : NULL, &columns[i], notes);
            const size_t width = width_of(text, strlen(text));
            columns[i].width = width > columns[i].width ? width : columns[i].width;
            free(text);
        }
    }
    if (count)
        write_panels(stream, columns, record_has(table, "keys") ? record_count(table, "keys") : 1,
                     count, rows, notes);
    const char *text;
    json_t *number;
    json_object_foreach (notes, text, number) {
        const int lead = fprintf(stream, "[%lld] ", (long long)json_integer_value(number));
        text_wrap(stream, text, (size_t)lead, (size_t)lead);
    }
    json_decref(notes);
    free(columns);
}

static bool write_text(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    for (size_t i = 0; i < json_array_size(page->blocks); i++) {
        const json_t *block = json_array_get(page->blocks, i);
        /* A heading keeps to what follows it, and code to the sentence that introduces it. */
        if (i && !record_has(json_array_get(page->blocks, i - 1), "heading") &&
            !record_has(block, "code") && !record_flag(block, "close"))
            fputc('\n', stream);
        if (record_has(block, "code"))
            text_write_lines(stream, "    ", record_text(block, "code"));
        else if (record_has(block, "facts"))
            write_facts(stream, record_get(block, "facts"));
        else if (record_has(block, "items"))
            write_items(stream, record_get(block, "items"));
        else if (record_has(block, "columns"))
            write_table(stream, page, block);
        else
            text_wrap(stream, record_text(block, record_has(block, "heading") ? "heading" : "text"),
                      0, 0);
    }
    return true;
}

const struct format format_text = {.name = "text", .ending = "txt", .write = write_text};
