#include "output/canvas.h"

#include "base/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BARS_MOST = 200, ROW_HEIGHT = 22, WHOLE_COLOUR = 5, HEADING_HEIGHT = 22, AXIS_HEIGHT = 34 };

static struct brief total_text(double total)
{
    struct brief text = text_number(total);
    if (total >= 1e6)
        snprintf(text.text, sizeof text.text, "%.30sM", text_number(total / 1e6).text);
    return text;
}

static void draw_bar(const struct canvas *canvas, const json_t *row, const struct scale *x,
                     double y)
{
    const json_t *phases = canvas->plot->phases;
    const double total = record_real(row, canvas->value);
    if (isnan(total)) {
        canvas_label(canvas, x->from + 6, y + 15, "fill=\"#777\"",
                     record_has(row, "reason") ? record_text(row, "status") : "not measured");
        return;
    }
    /* Medians of the phases need not add up to the median, so they only divide the bar. */
    double sum = 0;
    for (size_t i = 0; i < json_array_size(phases); i++)
        sum += fmax(0, record_real(row, array_text(phases, i)));
    double at = x->from;
    for (size_t i = 0; sum > 0 && i < json_array_size(phases); i++) {
        const double width = (canvas_place(x, total) - x->from) *
                             fmax(0, record_real(row, array_text(phases, i))) / sum;
        canvas_box(canvas, at, y + 3, width, ROW_HEIGHT - 6, canvas_colour(i));
        at += width;
    }
    if (!(sum > 0))
        canvas_box(canvas, at, y + 3, canvas_place(x, total) - at, ROW_HEIGHT - 6,
                   canvas_colour(WHOLE_COLOUR));
    if (record_has(row, canvas->low)) {
        const double low = canvas_place(x, record_real(row, canvas->low));
        const double high = canvas_place(x, record_real(row, canvas->high));
        canvas_line(canvas, low, y + 11, high, y + 11, "black");
        canvas_line(canvas, low, y + 7, low, y + 15, "black");
        canvas_line(canvas, high, y + 7, high, y + 15, "black");
    }
    canvas_label(canvas, canvas_place(x, fmax(total, record_real(row, canvas->high))) + 5, y + 15,
                 "", total_text(total).text);
}

/* A new object of the panels by their headings, each with its `rows` and their names, as `cases`.
 */
static json_t *panels_of(const struct canvas *canvas)
{
    json_t *panels = canvas_panels(canvas, canvas->rows);
    const char *heading;
    json_t *rows;
    json_object_foreach (panels, heading, rows) {
        json_t *names = json_array();
        for (size_t i = 0; i < json_array_size(rows); i++) {
            char *name = canvas_row_name(canvas, json_array_get(rows, i), false);
            if (!*name)
                text_add(&name, "", "case");
            if (array_holds(names, name))
                text_add(&name, " ", "(%zu)", i + 1);
            json_array_append_new(names, value_taking_text(name));
        }
        json_object_set_new(panels, heading, json_pack("{sO so}", "rows", rows, "cases", names));
    }
    return panels;
}

/* Returns where it ends. */
static double draw_panel(const struct canvas *canvas, const char *heading, const json_t *panel,
                         double left, double top)
{
    const json_t *rows = record_get(panel, "rows");
    if (*heading) {
        canvas_label(canvas, left, top + 10, "font-weight=\"bold\"", heading);
        top += HEADING_HEIGHT;
    }
    struct scale x = {.from = left, .to = left + PLOT_WIDTH};
    const double step =
        canvas_value_scale(canvas, canvas->plot->is_ratio ? canvas->rows : rows, &x);
    const double bottom = top + ROW_HEIGHT * (double)json_array_size(rows);
    for (int tick = 0; tick <= (int)lround(x.high / step); tick++) {
        const double at = canvas_place(&x, tick * step);
        canvas_line(canvas, at, top - 4, at, bottom + 4, "#ddd");
        canvas_label(canvas, at, bottom + 18, "text-anchor=\"middle\"",
                     canvas_tick(tick * step).text);
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const double y = top + ROW_HEIGHT * (double)i;
        canvas_label(canvas, left - 8, y + 15, "text-anchor=\"end\" xml:space=\"preserve\"",
                     array_text(record_get(panel, "cases"), i));
        draw_bar(canvas, json_array_get(rows, i), &x, y);
    }
    if (canvas->plot->is_ratio)
        canvas_line(canvas, canvas_place(&x, 1), top - 4, canvas_place(&x, 1), bottom + 4, "black");
    return bottom + AXIS_HEIGHT;
}

static bool is_visible(const struct canvas *canvas, const char *phase)
{
    for (size_t i = 0; i < json_array_size(canvas->rows); i++) {
        const json_t *row = json_array_get(canvas->rows, i);
        if (record_real(row, phase) > 0.002 * record_real(row, canvas->value))
            return true;
    }
    return false;
}

/* Its key in words, without the unit that it shares with the whole. */
static char *phase_name(const struct canvas *canvas, const char *phase)
{
    char *name = text_copy(phase);
    char *unit = strrchr(name, '_');
    if (unit && strcmp(unit + 1, canvas->value) == 0)
        *unit = 0;
    for (char *at = name; (at = strchr(at, '_'));)
        *at = ' ';
    return name;
}

static void draw_legend(const struct canvas *canvas, double x, double y)
{
    const json_t *phases = canvas->plot->phases;
    for (size_t i = 0; i < json_array_size(phases); i++) {
        if (!is_visible(canvas, array_text(phases, i)))
            continue;
        char *name = phase_name(canvas, array_text(phases, i));
        canvas_box(canvas, x, y, 12, 12, canvas_colour(i));
        canvas_label(canvas, x + 17, y + 10, "", name);
        x += 40 + LETTER_WIDTH * (double)strlen(name);
        free(name);
    }
}

bool draw_bars(const struct canvas *canvas, struct error *error)
{
    const size_t count = json_array_size(canvas->rows);
    if (count > BARS_MOST)
        return MISUSE(error,
                      "a plot holds at most %d bars, not %zu; use --plot with a numeric axis",
                      BARS_MOST, count);
    json_t *panels = panels_of(canvas);
    const char *heading;
    json_t *panel;
    double left = 60;
    double height = canvas->top + ROW_HEIGHT * (double)count + 44;
    json_object_foreach (panels, heading, panel) {
        const json_t *names = record_get(panel, "cases");
        for (size_t i = 0; i < json_array_size(names); i++)
            left = fmax(left, 24 + LETTER_WIDTH * (double)strlen(array_text(names, i)));
        height += AXIS_HEIGHT + (*heading ? HEADING_HEIGHT : 0);
    }
    canvas_begin(canvas, left + PLOT_WIDTH + 80, height);
    double y = canvas->top;
    json_object_foreach (panels, heading, panel)
        y = draw_panel(canvas, heading, panel, left, y);
    canvas_label(canvas, left + PLOT_WIDTH / 2, y + 4, "text-anchor=\"middle\"",
                 canvas->plot->label);
    draw_legend(canvas, left, y + 20);
    json_decref(panels);
    return true;
}
