/* These are boxes and not SVG, so that their text keeps its size on a screen of any width. */
#include "output/html.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

static double sum_of(const json_t *parts)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(parts); i++)
        sum += fmax(0, value_real(json_array_get(parts, i)));
    return sum;
}

static void write_column(FILE *stream, const json_t *series, size_t index, double most)
{
    const json_t *names = record_get(series, "names");
    const json_t *values = record_get(series, "values");
    const json_t *parts = json_array_get(values, index);
    const double from = record_real(series, "from");
    const double step = (record_real(series, "to") - from) / (double)json_array_size(values);
    fprintf(stream, "<div title=\"at %s s", text_number(from + step * (double)index).text);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        fprintf(stream, ", %s", text_size(fmax(0, value_real(json_array_get(parts, i)))).text);
        html_element(stream, i < json_array_size(names) ? " of " : "", array_text(names, i), "");
    }
    fputs("\">", stream);
    for (size_t i = 0; i < json_array_size(parts); i++)
        fprintf(stream, "<i class=\"part%zu\" style=\"height:%.1f%%\"></i>", i,
                100 * fmax(0, value_real(json_array_get(parts, i))) / most);
    fputs("</div>\n", stream);
}

void html_series(FILE *stream, const json_t *series)
{
    const json_t *names = record_get(series, "names");
    const json_t *values = record_get(series, "values");
    double most = 0;
    for (size_t i = 0; i < json_array_size(values); i++)
        most = fmax(most, sum_of(json_array_get(values, i)));
    fprintf(stream, "<figure class=\"series%s\">", json_array_size(names) ? "" : " plain");
    html_element(stream, "<figcaption><span>", record_text(series, "label"), "");
    fprintf(stream, ": at most %s</span>", text_size(most).text);
    for (size_t i = 0; i < json_array_size(names); i++) {
        fprintf(stream, "<span><i class=\"part%zu\"></i>", i);
        html_element(stream, "", array_text(names, i), "</span>");
    }
    fputs("</figcaption>\n<div class=\"columns\">\n", stream);
    for (size_t i = 0; i < json_array_size(values); i++)
        write_column(stream, series, i, fmax(1, most));
    const double from = record_real(series, "from");
    const double to = record_real(series, "to");
    fprintf(stream,
            "</div><div class=\"axis\"><span>%s s</span><span>%s s</span><span>%s "
            "s</span></div></figure>\n",
            text_number(from).text, text_number((from + to) / 2).text, text_number(to).text);
}

/* These bound the size of the page, and its nesting, which browsers limit. */
enum { BARS_MOST = 3000, DEPTH_MOST = 100 };

struct bar {
    size_t frame;
    double weight;
    struct bar *calls;
    size_t call_count;
};

static void add_stack(struct bar *bar, const json_t *stack)
{
    const json_t *places = record_get(stack, "frames");
    bar->weight += record_real(stack, "weight");
    for (size_t i = 0; i < json_array_size(places) && i < DEPTH_MOST; i++) {
        const size_t frame = (size_t)json_integer_value(json_array_get(places, i));
        size_t place = 0;
        while (place < bar->call_count && bar->calls[place].frame != frame)
            place++;
        if (place == bar->call_count)
            APPEND(bar, call, (struct bar){.frame = frame});
        bar = &bar->calls[place];
        bar->weight += record_real(stack, "weight");
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static size_t count_bars(const struct bar *bar, double least)
{
    size_t count = 1;
    for (size_t i = 0; i < bar->call_count; i++)
        count += bar->calls[i].weight >= least ? count_bars(&bar->calls[i], least) : 0;
    return count;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void free_calls(struct bar *bar)
{
    for (size_t i = 0; i < bar->call_count; i++)
        free_calls(&bar->calls[i]);
    free(bar->calls);
}

static double weight_of(const void *bar)
{
    return ((const struct bar *)bar)->weight;
}

struct flame {
    FILE *stream;
    const json_t *frames;
    double whole, least;
};

static void write_label(const struct flame *flame, const json_t *frame, double weight)
{
    const char *name = frame ? record_text(frame, "name") : "all faults";
    fprintf(flame->stream, "<span%s title=\"", record_flag(frame, "own") ? " class=\"own\"" : "");
    html_element(flame->stream, "", name, "");
    fprintf(flame->stream, ": %s s, %.1f%%", text_number(weight / 1e6).text,
            100 * weight / flame->whole);
    if (record_has(frame, "source"))
        html_element(flame->stream, "&#10;", record_text(frame, "source"), "");
    html_element(flame->stream, "\">", name, "");
    if (record_has(frame, "source"))
        html_element(flame->stream, " <code>", record_text(frame, "source"), "</code>");
    fputs("</span>", flame->stream);
}

/* `outer` is NULL for the whole. */
// NOLINTNEXTLINE(misc-no-recursion)
static void write_bar(const struct flame *flame, struct bar *bar, const struct bar *outer)
{
    fprintf(flame->stream, "<li style=\"width:%.3f%%\" data-weight=\"%.0f\">",
            outer ? 100 * bar->weight / outer->weight : 100, bar->weight);
    write_label(flame, outer ? json_array_get(flame->frames, bar->frame) : NULL, bar->weight);
    sort_by(bar->calls, bar->call_count, sizeof *bar->calls, weight_of, DESCENDING);
    size_t shown = 0;
    for (; shown < bar->call_count && bar->calls[shown].weight >= flame->least; shown++) {
        fputs(shown ? "" : "<ul>", flame->stream);
        write_bar(flame, &bar->calls[shown], bar);
    }
    fputs(shown ? "</ul></li>" : "</li>", flame->stream);
}

void html_flame(FILE *stream, const json_t *stacks)
{
    struct bar all = {0};
    for (size_t i = 0; i < json_array_size(record_get(stacks, "stacks")); i++)
        add_stack(&all, json_array_get(record_get(stacks, "stacks"), i));
    struct flame flame = {stream, record_get(stacks, "frames"), all.weight,
                          fmax(1, all.weight / 1e4)};
    while (count_bars(&all, flame.least) > BARS_MOST)
        flame.least *= 1.25;
    fputs("<figure class=\"flame\"><div class=\"tools\" hidden>"
          "<input type=\"search\" placeholder=\"Search\" aria-label=\"Search the flame graph\">"
          "<button type=\"button\">Show all</button><output></output></div>\n"
          "<ul aria-label=\"Flame graph\">",
          stream);
    write_bar(&flame, &all, NULL);
    fputs("</ul>\n<figcaption><span><i class=\"own\"></i>your code</span><span><i></i>libraries, "
          "and the rest</span><span class=\"keys\" hidden>Click a bar to zoom. Arrow keys move, "
          "Enter zooms, and Esc shows all.</span></figcaption></figure>\n",
          stream);
    free_calls(&all);
}
