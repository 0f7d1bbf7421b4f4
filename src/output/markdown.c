/* Markdown as issue trackers render it. */
#include "output/format.h"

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

static void write_code(FILE *stream, const char *text)
{
    /* The fence must be longer than any run of backquotes inside. */
    size_t fence = 3;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = strspn(at, "`") >= fence ? strspn(at, "`") + 1 : fence;
    for (size_t i = 0; i < fence; i++)
        fputc('`', stream);
    fputc('\n', stream);
    text_write_lines(stream, "", text);
    for (size_t i = 0; i < fence; i++)
        fputc('`', stream);
    fputc('\n', stream);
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

static void write_column_name(FILE *stream, const char *name)
{
    const char *suffix = strstr(name, "_interval");
    char *text =
        suffix ? text_format("%.*s, 95%% interval", (int)(suffix - name), name) : text_copy(name);
    write_escaped(stream, text);
    free(text);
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
                write_column_name(stream, name);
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
        write_code(stream, record_text(block, "code"));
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
