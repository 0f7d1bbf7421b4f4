#include "output/canvas.h"

#include "base/heap.h"
#include "base/record.h"
#include "output/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABEL_MOST = 70 };

/* The palette of Okabe and Ito, which stays distinct for colour-blind readers. */
const char *canvas_colour(size_t index)
{
    static const char *const colours[COLOUR_COUNT] = {"#0072b2", "#e69f00", "#009e73", "#d55e00",
                                                      "#cc79a7", "#56b4e9", "#000000", "#999999"};
    return colours[index % LENGTH(colours)];
}

double canvas_place(const struct scale *scale, double value)
{
    const double share = scale->logarithmic
                             ? log(value / scale->low) / log(scale->high / scale->low)
                             : (value - scale->low) / (scale->high - scale->low);
    return scale->from + share * (scale->to - scale->from);
}

void canvas_label(const struct canvas *canvas, double x, double y, const char *attributes,
                  const char *text)
{
    fprintf(canvas->stream, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    markup_write(canvas->stream, text);
    fputs("</text>\n", canvas->stream);
}

void canvas_line(const struct canvas *canvas, double x1, double y1, double x2, double y2,
                 const char *colour)
{
    fprintf(canvas->stream, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2,
            colour);
}

void canvas_box(const struct canvas *canvas, double x, double y, double width, double height,
                const char *colour)
{
    fprintf(canvas->stream,
            "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", x, y,
            width, height, colour);
}

void canvas_begin(const struct canvas *canvas, double width, double height)
{
    const char *title = canvas->plot->title;
    const json_t *captions = canvas->plot->captions;
    width = fmax(width, 24 + 8.5 * (double)strlen(title));
    for (size_t i = 0; i < json_array_size(captions); i++)
        width = fmax(width, 24 + 6.6 * (double)strlen(array_text(captions, i)));
    fprintf(canvas->stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" viewBox=\"0 "
            "0 %.0f %.0f\" "
            "font-family=\"sans-serif\" font-size=\"12\">\n",
            width, height, width, height);
    canvas_box(canvas, 0, 0, width, height, "white");
    canvas_label(canvas, 12, 22, "font-size=\"14\" font-weight=\"bold\"", title);
    for (size_t i = 0; i < json_array_size(captions); i++)
        canvas_label(canvas, 12, 40 + CAPTION_HEIGHT * (double)i, "fill=\"#555\"",
                     array_text(captions, i));
}

char *canvas_row_name(const struct canvas *canvas, const json_t *row, bool on_line)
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
        if (!(on_line && array_holds(canvas->plot->along, axis)) &&
            !(canvas->plot->panels && strcmp(canvas->plot->panels, axis) == 0))
            text_add(&name, "  ", "%s%s%s%s", canvas->plot->bare_names ? "" : axis,
                     canvas->plot->bare_names ? "" : "=", tail > value ? "..." : "", tail);
        free(value);
    }
    return name;
}

json_t *canvas_panels(const struct canvas *canvas, const json_t *rows)
{
    const char *key = canvas->plot->panels;
    json_t *panels = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        char *value = key ? page_cell(canvas->page, json_array_get(rows, i), key) : NULL;
        char *heading = key ? text_format("%s=%s", key, value) : text_copy("");
        json_array_append(array_under(panels, heading), json_array_get(rows, i));
        free(heading);
        free(value);
    }
    return panels;
}

double canvas_value_scale(const struct canvas *canvas, const json_t *rows, struct scale *scale)
{
    double most = canvas->plot->is_ratio ? 1 : 1e-9;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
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

struct brief canvas_tick(double value)
{
    struct brief text;
    const double unit = value >= 1e9 ? 1e9 : value >= 1e7 ? 1e6 : 1;
    snprintf(text.text, sizeof text.text, "%.8g%s", value / unit,
             unit == 1e9   ? "G"
             : unit == 1e6 ? "M"
                           : "");
    return text;
}
