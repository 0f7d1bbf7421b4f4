/* What the two kinds of plot draw with, in SVG. */
#ifndef GEMMFAULT_OUTPUT_CANVAS_H
#define GEMMFAULT_OUTPUT_CANVAS_H

#include "base/text.h"
#include "output/page.h"

#include <stdio.h>

enum { COLOUR_COUNT = 8 };
#define LETTER_WIDTH 7.3
#define CAPTION_HEIGHT 16.0
#define PLOT_WIDTH 560.0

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
    double top;       /* Where the title and its captions end. */
    char *low, *high; /* The keys of the value's interval. */
};

const char *canvas_colour(size_t index);
double canvas_place(const struct scale *scale, double value);
/* Sets a scale from 0 to a round number above every value of `rows`. Returns the step of ticks. */
double canvas_value_scale(const struct canvas *canvas, const json_t *rows, struct scale *scale);
struct brief canvas_tick(double value);
/* By the keys that neither its panel nor its place on a line tell. The caller frees it. */
char *canvas_row_name(const struct canvas *canvas, const json_t *row, bool on_line);
/* A new object of arrays of the rows, by the headings of their panels. A lone panel has "". */
json_t *canvas_panels(const struct canvas *canvas, const json_t *rows);

/* Opens the picture, and writes the title and the captions. */
void canvas_begin(const struct canvas *canvas, double width, double height);
void canvas_label(const struct canvas *canvas, double x, double y, const char *attributes,
                  const char *text);
void canvas_line(const struct canvas *canvas, double x1, double y1, double x2, double y2,
                 const char *colour);
void canvas_box(const struct canvas *canvas, double x, double y, double width, double height,
                const char *colour);

/* Bars stacked by phase; and the main metric against a numeric axis. */
bool draw_bars(const struct canvas *canvas, struct error *error);
bool draw_lines(const struct canvas *canvas, struct error *error);

#endif
