/* Plots: the main metric against a numeric axis with intervals, or bars stacked by phase. */
#include "output/format.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BARS_MOST = 200, SERIES_MOST = 32, LABEL_MOST = 70, ROW_HEIGHT = 22 };
#define LETTER_WIDTH 7.0
#define PLOT_WIDTH 560.0
#define TOP 60.0

/* The palette of Okabe and Ito, which stays distinct for colour-blind readers. */
static const char *const colours[] = {"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                      "#cc79a7", "#56b4e9", "#000000", "#999999"};
static const char *const dashes[] = {"none", "7 3", "2 3", "9 3 2 3"};

struct scale {
    double low, high, from, to;
    bool logarithmic;
};

struct canvas {
    FILE *stream;
    const struct page *page;
    const struct plot *plot;
    const json_t *rows;
    const char *value;
    char *low, *high; /* The keys of the value's interval. */
};

static double place(const struct scale *scale, double value)
{
    const double share = scale->logarithmic
                             ? log(value / scale->low) / log(scale->high / scale->low)
                             : (value - scale->low) / (scale->high - scale->low);
    return scale->from + share * (scale->to - scale->from);
}

static void label(const struct canvas *canvas, double x, double y, const char *attributes,
                  const char *text)
{
    fprintf(canvas->stream, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fprintf(canvas->stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? '?' : *text, canvas->stream);
    }
    fputs("</text>\n", canvas->stream);
}

static void line(const struct canvas *canvas, double x1, double y1, double x2, double y2,
                 const char *colour)
{
    fprintf(canvas->stream, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2,
            colour);
}

static void box(const struct canvas *canvas, double x, double y, double width, double height,
                const char *colour)
{
    fprintf(canvas->stream,
            "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y,
            width, height, colour);
}

static void begin(const struct canvas *canvas, double width, double height)
{
    const char *title = canvas->plot->title;
    width = fmax(width, 24 + 8.5 * (double)strlen(title));
    fprintf(canvas->stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 "
            "0 %.0f %.0f\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n",
            width, height, width, height);
    box(canvas, 0, 0, width, height, "white");
    label(canvas, 12, 22, "font-size=\"14\" font-weight=\"bold\"", title);
    label(canvas, 12, 40, "fill=\"#555\"", canvas->plot->subtitle);
}

/* `except` is an array of axes to leave out, or NULL. */
static char *row_name(const struct canvas *canvas, const json_t *row, const json_t *except)
{
    char *name = text_copy("");
    const json_t *axes = canvas->plot->names;
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const char *axis = array_text(axes, i);
        char *value = page_cell(canvas->page, row, axis);
        /* Paths differ at their ends. The cut must not split a letter. */
        const char *tail = value + (strlen(value) > LABEL_MOST ? strlen(value) - LABEL_MOST : 0);
        while (((unsigned char)*tail & 0xc0) == 0x80)
            tail++;
        if (!array_holds(except, axis))
            text_add(&name, "  ", "%s%s%s%s", canvas->plot->bare_names ? "" : axis,
                     canvas->plot->bare_names ? "" : "=", tail > value ? "..." : "", tail);
        free(value);
    }
    return name;
}

/* From 0 to a round number above every value; returns the step between ticks. */
static double value_scale(const struct canvas *canvas, struct scale *scale)
{
    double most = 1e-9;
    for (size_t i = 0; i < json_array_size(canvas->rows); i++) {
        const json_t *row = json_array_get(canvas->rows, i);
        most = fmax(most, fmax(record_real(row, canvas->value), record_real(row, canvas->high)));
    }
    most = fmin(most, 1e300);
    const double power = pow(10, floor(log10(most / 5)));
    const double step = power * (most / power > 35   ? 10
                                 : most / power > 14 ? 5
                                 : most / power > 7  ? 2
                                                     : 1);
    scale->high = step * ceil(most / step);
    return step;
}

static struct brief tick_text(double value)
{
    struct brief text;
    const double unit = value >= 1e9 ? 1e9 : value >= 1e7 ? 1e6 : 1;
    snprintf(text.text, sizeof text.text, "%.8g%s", value / unit,
             unit == 1e9   ? "G"
             : unit == 1e6 ? "M"
                           : "");
    return text;
}

static void draw_bar(const struct canvas *canvas, const json_t *row, const struct scale *x,
                     double y)
{
    const json_t *phases = canvas->plot->phases;
    const double total = record_real(row, canvas->value);
    if (isnan(total)) {
        label(canvas, x->from + 6, y + 15, "fill=\"#777\"",
              record_has(row, "reason") ? record_text(row, "status") : "not measured");
        return;
    }
    /* Medians of the phases need not add up to the median, so they only divide the bar. */
    double sum = 0;
    for (size_t i = 0; i < json_array_size(phases); i++)
        sum += fmax(0, record_real(row, array_text(phases, i)));
    double at = x->from;
    for (size_t i = 0; sum > 0 && i < json_array_size(phases); i++) {
        const double width =
            (place(x, total) - x->from) * fmax(0, record_real(row, array_text(phases, i))) / sum;
        box(canvas, at, y + 3, width, ROW_HEIGHT - 6, colours[i % LENGTH(colours)]);
        at += width;
    }
    if (!(sum > 0))
        box(canvas, at, y + 3, place(x, total) - at, ROW_HEIGHT - 6, colours[5]);
    if (record_has(row, canvas->low)) {
        const double low = place(x, record_real(row, canvas->low));
        const double high = place(x, record_real(row, canvas->high));
        line(canvas, low, y + 11, high, y + 11, "black");
        line(canvas, low, y + 7, low, y + 15, "black");
        line(canvas, high, y + 7, high, y + 15, "black");
    }
    label(canvas, place(x, fmax(total, record_real(row, canvas->high))) + 5, y + 15, "",
          text_number(total).text);
}

static bool draw_bars(const struct canvas *canvas, struct error *error)
{
    const size_t count = json_array_size(canvas->rows);
    if (count > BARS_MOST)
        return MISUSE(error,
                      "a plot holds at most %d bars, not %zu; use --plot with a numeric axis",
                      BARS_MOST, count);
    double left = 60;
    for (size_t i = 0; i < count; i++) {
        char *name = row_name(canvas, json_array_get(canvas->rows, i), NULL);
        left = fmax(left, 24 + LETTER_WIDTH * (double)strlen(name));
        free(name);
    }
    struct scale x = {.from = left, .to = left + PLOT_WIDTH};
    const double step = value_scale(canvas, &x);
    const double bottom = TOP + ROW_HEIGHT * (double)count;
    begin(canvas, x.to + 80, bottom + 78);
    for (int tick = 0; tick <= (int)lround(x.high / step); tick++) {
        line(canvas, place(&x, tick * step), TOP - 4, place(&x, tick * step), bottom + 4, "#ddd");
        label(canvas, place(&x, tick * step), bottom + 18, "text-anchor=\"middle\"",
              tick_text(tick * step).text);
    }
    label(canvas, (x.from + x.to) / 2, bottom + 38, "text-anchor=\"middle\"", canvas->plot->label);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(canvas->rows, i);
        char *name = row_name(canvas, row, NULL);
        label(canvas, left - 8, TOP + ROW_HEIGHT * (double)i + 15,
              "text-anchor=\"end\" xml:space=\"preserve\"", *name ? name : "case");
        free(name);
        draw_bar(canvas, row, &x, TOP + ROW_HEIGHT * (double)i);
    }
    const json_t *phases = canvas->plot->phases;
    for (size_t i = 0; i < json_array_size(phases) || !i; i++) {
        const char *phase = array_text(phases, i);
        box(canvas, left + 120 * (double)i, bottom + 54, 12, 12,
            colours[*phase ? i % LENGTH(colours) : 5]);
        label(canvas, left + 120 * (double)i + 17, bottom + 64, "", *phase ? phase : canvas->value);
    }
    return true;
}

struct point {
    double x;
    const json_t *row;
};

static double x_of_point(const void *point)
{
    return ((const struct point *)point)->x;
}

static struct point *sorted_points(const json_t *rows, const char *axis)
{
    struct point *points = heap_array(json_array_size(rows), sizeof *points);
    for (size_t i = 0; i < json_array_size(rows); i++)
        points[i] =
            (struct point){record_real(json_array_get(rows, i), axis), json_array_get(rows, i)};
    sort_by(points, json_array_size(rows), sizeof *points, x_of_point, ASCENDING);
    return points;
}

static void draw_series(const struct canvas *canvas, const json_t *rows, size_t index,
                        const struct scale *x, const struct scale *y)
{
    const char *colour = colours[index % LENGTH(colours)];
    struct point *points = sorted_points(rows, canvas->plot->x);
    const size_t count = json_array_size(rows);
    fputs("<path d=\"", canvas->stream);
    for (size_t i = 0; i < count; i++)
        fprintf(canvas->stream, "%c%.1f %.1f", i ? 'L' : 'M', place(x, points[i].x),
                place(y, record_real(points[i].row, canvas->value)));
    /* The last stroke is the series' sample in the legend. */
    fprintf(canvas->stream,
            "M%.1f %.1fh26\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\" "
            "stroke-dasharray=\"%s\"/>\n",
            x->to + 36, TOP + 6 + 18 * (double)index, colour,
            dashes[index / LENGTH(colours) % LENGTH(dashes)]);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = points[i].row;
        const double at = place(x, points[i].x);
        box(canvas, at - 2.5, place(y, record_real(row, canvas->value)) - 2.5, 5, 5, colour);
        if (!record_has(row, canvas->low))
            continue;
        const double low = place(y, record_real(row, canvas->low));
        const double high = place(y, record_real(row, canvas->high));
        line(canvas, at, low, at, high, colour);
        line(canvas, at - 4, low, at + 4, low, colour);
        line(canvas, at - 4, high, at + 4, high, colour);
    }
    free(points);
}

static struct scale draw_x_axis(const struct canvas *canvas, const json_t *rows, double bottom)
{
    const char *axis = canvas->plot->x;
    struct point *points = sorted_points(rows, axis);
    const size_t count = json_array_size(rows);
    struct scale x = {
        .low = points[0].x, .high = points[count - 1].x, .from = 100, .to = 60 + PLOT_WIDTH};
    x.logarithmic =
        x.low > 0 && x.high >= 8 * x.low && points[count / 2].x < 0.4 * (x.low + x.high);
    if (x.high == x.low)
        x.high = x.low + 1;
    double last = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        const double at = place(&x, points[i].x);
        if (at - last < 44)
            continue;
        line(canvas, at, bottom, at, bottom + 5, "black");
        label(canvas, at, bottom + 19, "text-anchor=\"middle\"", tick_text(points[i].x).text);
        last = at;
    }
    char *name = text_copy("");
    for (size_t i = 0; i < json_array_size(canvas->plot->along); i++)
        text_add(&name, " and ", "%s", array_text(canvas->plot->along, i));
    if (x.logarithmic)
        text_add(&name, " ", "(logarithmic)");
    label(canvas, (x.from + x.to) / 2, bottom + 40, "text-anchor=\"middle\"", name);
    free(name);
    free(points);
    return x;
}

static void draw_all_series(const struct canvas *canvas, json_t *series, const json_t *measured)
{
    const char *name;
    json_t *rows;
    double legend = 60;
    json_object_foreach (series, name, rows)
        legend = fmax(legend, LETTER_WIDTH * (double)strlen(name));
    const double bottom = TOP + fmax(320, 18 * (double)json_object_size(series));
    begin(canvas, PLOT_WIDTH + 145 + legend, bottom + 54);
    struct scale y = {.from = bottom, .to = TOP};
    const double step = value_scale(canvas, &y);
    for (int tick = 0; tick <= (int)lround(y.high / step); tick++) {
        line(canvas, 84, place(&y, tick * step), 76 + PLOT_WIDTH, place(&y, tick * step),
             tick ? "#ddd" : "black");
        label(canvas, 78, place(&y, tick * step) + 4, "text-anchor=\"end\"",
              tick_text(tick * step).text);
    }
    label(canvas, -(TOP + bottom) / 2, 20, "text-anchor=\"middle\" transform=\"rotate(-90)\"",
          canvas->plot->label);
    const struct scale x = draw_x_axis(canvas, measured, bottom);
    size_t index = 0;
    json_object_foreach (series, name, rows) {
        label(canvas, x.to + 68, TOP + 10 + 18 * (double)index, "xml:space=\"preserve\"",
              *name ? name : canvas->value);
        draw_series(canvas, rows, index++, &x, &y);
    }
}

static bool draw_lines(const struct canvas *canvas, struct error *error)
{
    json_t *series = json_object();
    json_t *measured = json_array();
    for (size_t i = 0; i < json_array_size(canvas->rows); i++) {
        json_t *row = json_array_get(canvas->rows, i);
        if (isnan(record_real(row, canvas->value)) || isnan(record_real(row, canvas->plot->x)))
            continue;
        char *name = row_name(canvas, row, canvas->plot->along);
        if (!json_object_get(series, name))
            json_object_set_new(series, name, json_array());
        json_array_append(json_object_get(series, name), row);
        json_array_append(measured, row);
        free(name);
    }
    bool drawn = true;
    if (json_object_size(series) > SERIES_MOST)
        drawn = MISUSE(error, "a plot holds at most %d lines, not %zu; vary fewer axes",
                       SERIES_MOST, json_object_size(series));
    else if (json_array_size(measured))
        draw_all_series(canvas, series, measured);
    else
        drawn = draw_bars(canvas, error);
    json_decref(measured);
    json_decref(series);
    return drawn;
}

static bool write_svg(FILE *stream, const struct page *page, struct error *error)
{
    const struct plot *plot = &page->plot;
    if (!plot->title)
        return MISUSE(error, "--format svg: this result has nothing to plot");
    const struct canvas canvas = {.stream = stream,
                                  .page = page,
                                  .plot = plot,
                                  .rows = plot->rows,
                                  .value = plot->value,
                                  .low = text_format("%s_low", plot->value),
                                  .high = text_format("%s_high", plot->value)};
    const bool drawn = (plot->x ? draw_lines : draw_bars)(&canvas, error);
    if (drawn)
        fputs("</svg>\n", stream);
    free(canvas.low);
    free(canvas.high);
    return drawn;
}

const struct format format_svg = {.name = "svg", .write = write_svg};
