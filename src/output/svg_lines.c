#include "output/canvas.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SERIES_MOST = 32, PANELS_MOST = 24, HEADING_HEIGHT = 26, AXIS_HEIGHT = 54 };

static const char *const dashes[] = {"none", "7 3", "2 3", "9 3 2 3"};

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

static void end_stroke(const struct canvas *canvas, size_t index)
{
    fprintf(canvas->stream,
            "\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\" stroke-dasharray=\"%s\"/>\n",
            canvas_colour(index), dashes[index / COLOUR_COUNT % LENGTH(dashes)]);
}

static void draw_series(const struct canvas *canvas, const json_t *rows, size_t index,
                        const struct scale *x, const struct scale *y)
{
    const char *colour = canvas_colour(index);
    struct point *points = sorted_points(rows, canvas->plot->x);
    const size_t count = json_array_size(rows);
    fputs("<path d=\"", canvas->stream);
    for (size_t i = 0; i < count; i++)
        fprintf(canvas->stream, "%c%.1f %.1f", i ? 'L' : 'M', canvas_place(x, points[i].x),
                canvas_place(y, record_real(points[i].row, canvas->value)));
    end_stroke(canvas, index);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = points[i].row;
        const double at = canvas_place(x, points[i].x);
        canvas_box(canvas, at - 2.5, canvas_place(y, record_real(row, canvas->value)) - 2.5, 5, 5,
                   colour);
        if (!record_has(row, canvas->low))
            continue;
        const double low = canvas_place(y, record_real(row, canvas->low));
        const double high = canvas_place(y, record_real(row, canvas->high));
        canvas_line(canvas, at, low, at, high, colour);
        canvas_line(canvas, at - 4, low, at + 4, low, colour);
        canvas_line(canvas, at - 4, high, at + 4, high, colour);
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
        const double at = canvas_place(&x, points[i].x);
        if (at - last < 44)
            continue;
        canvas_line(canvas, at, bottom, at, bottom + 5, "black");
        canvas_label(canvas, at, bottom + 19, "text-anchor=\"middle\"",
                     canvas_tick(points[i].x).text);
        last = at;
    }
    char *name = text_copy("");
    for (size_t i = 0; i < json_array_size(canvas->plot->along); i++)
        text_add(&name, " and ", "%s", array_text(canvas->plot->along, i));
    if (x.logarithmic)
        text_add(&name, " ", "(logarithmic)");
    canvas_label(canvas, (x.from + x.to) / 2, bottom + 40, "text-anchor=\"middle\"", name);
    free(name);
    free(points);
    return x;
}

static void draw_level(const struct canvas *canvas, const struct scale *y, double value)
{
    const double at = canvas_place(y, value);
    canvas_line(canvas, 84, at, 76 + PLOT_WIDTH, at, value == y->low ? "black" : "#ddd");
    canvas_label(canvas, 78, at + 4, "text-anchor=\"end\"", canvas_tick(value).text);
}

/* The numbers 1, 2, 5, 10 and so on, of which number 0 is 1. */
static double round_number(int index)
{
    static const double digits[] = {1, 2, 5};
    const double power = floor(index / 3.0);
    return digits[index - 3 * (int)power] * pow(10, power);
}

/* It is logarithmic where the smallest values would otherwise lie flat on the axis. */
static struct scale draw_y_axis(const struct canvas *canvas, const json_t *rows, double top,
                                double bottom)
{
    struct scale y = {.from = bottom, .to = top};
    const double step = canvas_value_scale(canvas, rows, &y);
    double least = INFINITY;
    for (size_t i = 0; i < json_array_size(rows); i++)
        least = fmin(least, fmin(record_real(json_array_get(rows, i), canvas->value),
                                 record_real(json_array_get(rows, i), canvas->low)));
    y.logarithmic = least > 1e-9 * y.high && y.high > 30 * least;
    if (y.logarithmic) {
        int index = 3 * (int)ceil(log10(least));
        while (round_number(index) > least)
            index--;
        for (y.low = round_number(index); round_number(index) <= y.high; index++)
            draw_level(canvas, &y, round_number(index));
    } else {
        for (int tick = 0; tick <= (int)lround(y.high / step); tick++)
            draw_level(canvas, &y, tick * step);
    }
    if (canvas->plot->is_ratio)
        canvas_line(canvas, 84, canvas_place(&y, 1), 76 + PLOT_WIDTH, canvas_place(&y, 1), "black");
    char *name = text_format("%s%s", canvas->plot->label, y.logarithmic ? " (logarithmic)" : "");
    canvas_label(canvas, -(top + bottom) / 2, 20,
                 "text-anchor=\"middle\" transform=\"rotate(-90)\"", name);
    free(name);
    return y;
}

/* A new object of arrays of the rows, by the names of their lines. */
static json_t *series_of(const struct canvas *canvas, const json_t *rows)
{
    json_t *series = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        char *name = canvas_row_name(canvas, json_array_get(rows, i), true);
        json_array_append(array_under(series, name), json_array_get(rows, i));
        free(name);
    }
    return series;
}

/* A line has the same colour in every panel, by its place among `all`. */
static void draw_panel(const struct canvas *canvas, const json_t *rows, json_t *all,
                       const json_t *measured, double top, double bottom)
{
    const struct scale y =
        draw_y_axis(canvas, canvas->plot->is_ratio ? measured : rows, top, bottom);
    const struct scale x = draw_x_axis(canvas, measured, bottom);
    json_t *own = series_of(canvas, rows);
    const char *name;
    json_t *unused;
    size_t index = 0;
    double legend = top + 6;
    json_object_foreach (all, name, unused) {
        if (json_object_get(own, name)) {
            fprintf(canvas->stream, "<path d=\"M%.1f %.1fh26", x.to + 36, legend);
            end_stroke(canvas, index);
            canvas_label(canvas, x.to + 68, legend + 4, "xml:space=\"preserve\"",
                         *name ? name : canvas->value);
            draw_series(canvas, json_object_get(own, name), index, &x, &y);
            legend += 18;
        }
        index++;
    }
    json_decref(own);
}

static void draw_panels(const struct canvas *canvas, json_t *panels, json_t *series,
                        const json_t *measured)
{
    const char *name;
    json_t *rows;
    double legend = 60;
    json_object_foreach (series, name, rows)
        legend = fmax(legend, LETTER_WIDTH * (double)strlen(name));
    const double heading = canvas->plot->panels ? HEADING_HEIGHT : 0;
    const double height =
        fmax(canvas->plot->panels ? 220 : 320, 18 * (double)json_object_size(series));
    canvas_begin(canvas, PLOT_WIDTH + 145 + legend,
                 canvas->top + (heading + height + AXIS_HEIGHT) * (double)json_object_size(panels));
    double top = canvas->top;
    json_object_foreach (panels, name, rows) {
        if (*name)
            canvas_label(canvas, 84, top + 12, "font-weight=\"bold\"", name);
        draw_panel(canvas, rows, series, measured, top + heading, top + heading + height);
        top += heading + height + AXIS_HEIGHT;
    }
}

bool draw_lines(const struct canvas *canvas, struct error *error)
{
    json_t *measured = json_array();
    for (size_t i = 0; i < json_array_size(canvas->rows); i++) {
        json_t *row = json_array_get(canvas->rows, i);
        if (!isnan(record_real(row, canvas->value)) && !isnan(record_real(row, canvas->plot->x)))
            json_array_append(measured, row);
    }
    json_t *series = series_of(canvas, measured);
    json_t *panels = canvas_panels(canvas, measured);
    bool drawn = true;
    if (json_object_size(series) > SERIES_MOST)
        drawn = MISUSE(error,
                       "a plot holds at most %d lines, not %zu; vary fewer axes, or give --panels",
                       SERIES_MOST, json_object_size(series));
    else if (json_object_size(panels) > PANELS_MOST)
        drawn = MISUSE(error, "a plot holds at most %d panels of lines, not %zu", PANELS_MOST,
                       json_object_size(panels));
    else if (json_array_size(measured))
        draw_panels(canvas, panels, series, measured);
    else
        drawn = draw_bars(canvas, error);
    json_decref(panels);
    json_decref(series);
    json_decref(measured);
    return drawn;
}
