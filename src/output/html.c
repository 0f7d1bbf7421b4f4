/* One page that needs no network, and no script except to zoom and search its flame graph. */
#include "output/html.h"

#include "base/record.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char style[] = {
#include "output/html.css.inc"
};
static const unsigned char script[] = {
#include "output/html.js.inc"
};

/* A part that scrolls sideways must take the keyboard's focus. */
#define SCROLLING "<div class=\"wide\" tabindex=\"0\">"

void html_element(FILE *stream, const char *before, const char *text, const char *after)
{
    fputs(before, stream);
    markup_write(stream, text);
    fputs(after, stream);
}

static void write_code(FILE *stream, const char *code)
{
    char *copy = text_copy(code);
    fputs("<pre tabindex=\"0\"><code>", stream);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        html_element(stream, "", line, rest ? "\n" : "</code></pre>\n");
    free(copy);
}

static void write_facts(FILE *stream, const json_t *facts)
{
    fputs("<dl>\n", stream);
    for (size_t i = 0; i < json_array_size(facts); i++) {
        html_element(stream, "<dt>", record_text(json_array_get(facts, i), "label"), "</dt>");
        html_element(stream, "<dd>", record_text(json_array_get(facts, i), "value"), "</dd>\n");
    }
    fputs("</dl>\n", stream);
}

static void write_remark(FILE *stream, const char *remark)
{
    char *copy = text_copy(remark);
    bool is_code = false;
    fputs("<p class=\"remark\">", stream);
    for (char *rest = copy, *part; (part = strsep(&rest, "`")); is_code = !is_code)
        html_element(stream, is_code ? "<code>" : "", part, is_code ? "</code>" : "");
    fputs("</p>", stream);
    free(copy);
}

static void write_items(FILE *stream, const json_t *items)
{
    fputs("<ol class=\"items\">\n", stream);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        html_element(stream, "<li><div class=\"amount\">", record_text(item, "label"), "");
        fprintf(stream,
                "<span class=\"share\"><span style=\"width:%.0f%%\"></span></span></div><div>",
                100 * fmin(1, fmax(0, record_real(item, "share"))));
        if (record_has(item, "name"))
            html_element(stream, "<b>", record_text(item, "name"), "</b> ");
        html_element(stream, "<span class=\"detail\">", record_text(item, "text"), "</span>");
        if (record_has(item, "code"))
            write_code(stream, record_text(item, "code"));
        if (record_has(item, "remark"))
            write_remark(stream, record_text(item, "remark"));
        fputs("</div></li>\n", stream);
    }
    fputs("</ol>\n", stream);
}

static void write_table(FILE *stream, const struct page *page, const json_t *table)
{
    const json_t *columns = record_get(table, "columns");
    const json_t *rows = record_get(table, "rows");
    fputs(SCROLLING "<table>\n", stream);
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        fputs("<tr>", stream);
        for (size_t i = 0; i < json_array_size(columns); i++) {
            const char *name = array_text(columns, i);
            char *text =
                line ? page_cell(page, json_array_get(rows, line - 1), name) : column_title(name);
            fprintf(stream, "<%s%s>", line ? "td" : "th scope=\"col\"",
                    column_is_numeric(table, i) ? " class=\"number\"" : "");
            html_element(stream, "", text, line ? "</td>" : "</th>");
            free(text);
        }
        fputs("</tr>\n", stream);
    }
    fputs("</table></div>\n", stream);
}

static void write_plot(FILE *stream, const struct page *page)
{
    char *picture;
    struct error error;
    FILE *memory = text_stream(&picture);
    const bool drawn = format_svg.write(memory, page, &error);
    if (fclose(memory) == 0 && drawn)
        fprintf(stream, "<figure class=\"wide plot\" tabindex=\"0\">%s</figure>\n", picture);
    else if (!drawn)
        html_element(stream, "<p class=\"detail\">There is no plot: ", error.message, ".</p>\n");
    free(picture);
}

static void write_block(FILE *stream, const struct page *page, const json_t *block)
{
    if (record_has(block, "code"))
        write_code(stream, record_text(block, "code"));
    else if (record_has(block, "facts"))
        write_facts(stream, record_get(block, "facts"));
    else if (record_has(block, "items"))
        write_items(stream, record_get(block, "items"));
    else if (record_has(block, "columns"))
        write_table(stream, page, block);
    else if (record_has(block, "series"))
        html_series(stream, record_get(block, "series"));
    else if (record_has(block, "flame"))
        html_flame(stream, page->stacks);
    else if (record_flag(block, "folded"))
        html_element(stream, "<details><summary>", record_text(block, "heading"), "</summary>\n");
    else if (record_has(block, "heading"))
        html_element(stream, "<h2>", record_text(block, "heading"), "</h2>\n");
    else
        html_element(stream, "<p>", record_text(block, "text"), "</p>\n");
}

/* A page that marks no conclusion opens with it. */
static size_t opening_blocks(const struct page *page)
{
    char *marked = page_conclusion(page);
    size_t count = 0;
    while (!marked && record_has(json_array_get(page->blocks, count), "text") &&
           !record_has(json_array_get(page->blocks, count + 1), "code"))
        count++;
    free(marked);
    return count;
}

static void write_blocks(FILE *stream, const struct page *page, bool concluding)
{
    const size_t opening = opening_blocks(page);
    for (size_t i = 0; i < json_array_size(page->blocks); i++) {
        const json_t *block = json_array_get(page->blocks, i);
        if ((i < opening || record_flag(block, "concludes")) != concluding)
            continue;
        write_block(stream, page, block);
        if (i && record_flag(json_array_get(page->blocks, i - 1), "folded"))
            fputs("</details>\n", stream);
    }
}

static bool write_html(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          stream);
    html_element(stream, "<title>", page->title, "</title>\n<style>\n");
    fwrite(style, 1, sizeof style, stream);
    html_element(stream, "</style>\n<main>\n<h1>", page->title,
                 "</h1>\n<section class=\"conclusion\">");
    write_blocks(stream, page, true);
    fputs("</section>\n", stream);
    if (page->plot.title)
        write_plot(stream, page);
    write_blocks(stream, page, false);
    fputs("</main>\n", stream);
    if (page->stacks) {
        fputs("<script>\n", stream);
        fwrite(script, 1, sizeof script, stream);
        fputs("</script>\n", stream);
    }
    fputs("</html>\n", stream);
    return true;
}

const struct format format_html = {.name = "html",
                                   .ending = "htm",
                                   .has_pictures = true,
                                   .is_report = true,
                                   .is_posted = true,
                                   .write = write_html};
