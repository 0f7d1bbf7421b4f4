/* Markdown as issue trackers render it. */
#include "output/format.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void write_escaped(FILE *stream, const char *text)
{
    for (const char *at = text; *at; at++) {
        /* An underscore between letters starts no emphasis, and column names are full of them. */
        const bool inner = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
                           isalnum((unsigned char)at[1]);
        if (strchr("\\`*_[]<>|&~#$", *at) && !inner)
            fputc('\\', stream);
        const size_t control = text_control_length(at);
        fputc(control ? ' ' : *at, stream);
        at += control ? control - 1 : 0;
    }
}

static void write_code(FILE *stream, const char *indent, const char *text)
{
    /* The fence must be longer than any run of backquotes inside. */
    size_t fence = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = strspn(at, "`") >= fence ? strspn(at, "`") + 1 : fence;
    char *mark = memset(heap_array(fence + 1, 1), '`', fence);
    text_write_lines(stream, indent, mark);
    text_write_lines(stream, indent, text);
    text_write_lines(stream, indent, mark);
    free(mark);
}

static void write_facts(FILE *stream, const json_t *facts)
{
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        fputs("- **", stream);
        write_escaped(stream, record_text(fact, "label"));
        fputs("**: ", stream);
        write_escaped(stream, record_text(fact, "value"));
        fputc('\n', stream);
    }
}

/* It is the program's own text, whose backquotes are meant. */
static void write_remark(FILE *stream, const char *remark)
{
    char *copy = text_copy(remark);
    bool is_code = false;
    for (char *rest = copy, *part; (part = strsep(&rest, "`")); is_code = !is_code) {
        if (is_code)
            fprintf(stream, "`%s`", part);
        else
            write_escaped(stream, part);
    }
    free(copy);
}

static void write_items(FILE *stream, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        char *text = item_text(item);
        fprintf(stream, "- **%s**: ", record_text(item, "label"));
        write_escaped(stream, text);
        fputc('\n', stream);
        if (record_has(item, "code"))
            write_code(stream, "  ", record_text(item, "code"));
        if (record_has(item, "remark")) {
            fputs("  ", stream);
            write_remark(stream, record_text(item, "remark"));
            fputc('\n', stream);
        }
        free(text);
    }
}

static void write_table(FILE *stream, const struct page *page, const json_t *table)
{
    const json_t *columns = record_get(table, "columns");
    const json_t *rows = record_get(table, "rows");
    for (size_t line = 0; line < json_array_size(rows) + 2; line++) {
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const char *name = array_text(columns, i);
            fputs("| ", stream);
            if (line == 0) {
                char *title = column_title(name);
                write_escaped(stream, title);
                free(title);
            } else if (line == 1) {
                fputs(column_is_numeric(table, i) ? "--:" : "---", stream);
            } else {
                char *text = page_cell(page, json_array_get(rows, line - 2), name);
                write_escaped(stream, text);
                free(text);
            }
            fputc(' ', stream);
        }
        fputs("|\n", stream);
    }
}

static void write_block(FILE *stream, const struct page *page, const json_t *block)
{
    if (record_has(block, "code")) {
        write_code(stream, "", record_text(block, "code"));
    } else if (record_has(block, "items")) {
        write_items(stream, record_get(block, "items"));
    } else if (record_has(block, "facts")) {
        write_facts(stream, record_get(block, "facts"));
    } else if (record_has(block, "columns")) {
        write_table(stream, page, block);
    } else if (record_flag(block, "folded")) {
        /* Nothing within this tag is Markdown, and the heading is never a user's text. */
        fprintf(stream, "<details><summary>%s</summary>\n", record_text(block, "heading"));
    } else {
        fputs(record_has(block, "heading") ? "### " : "", stream);
        write_escaped(stream,
                      record_text(block, record_has(block, "heading") ? "heading" : "text"));
        fputc('\n', stream);
    }
}

static void write_blocks(FILE *stream, const struct page *page, bool concluding)
{
    bool in_list = false;
    for (size_t i = 0; i < json_array_size(page->blocks); i++) {
        const json_t *block = json_array_get(page->blocks, i);
        if (record_flag(block, "concludes") != concluding)
            continue;
        if (!(in_list && record_has(block, "facts")))
            fputc('\n', stream);
        in_list = record_has(block, "facts");
        write_block(stream, page, block);
        if (i && record_flag(json_array_get(page->blocks, i - 1), "folded"))
            fputs("\n</details>\n", stream);
    }
}

static bool write_markdown(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    fputs("# ", stream);
    write_escaped(stream, page->title);
    fputc('\n', stream);
    write_blocks(stream, page, true);
    write_blocks(stream, page, false);
    return true;
}

const struct format format_markdown = {.name = "markdown",
                                       .ending = "md",
                                       .is_report = true,
                                       .is_posted = true,
                                       .write = write_markdown};
