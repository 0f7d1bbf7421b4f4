/* Plots, as SVG. */
#include "output/canvas.h"
#include "output/format.h"

#include <stdlib.h>

static bool write_svg(FILE *stream, const struct page *page, struct error *error)
{
    const struct plot *plot = &page->plot;
    if (plot->is_ratio && !json_array_size(plot->rows))
        return MISUSE(error, "there is no speedup to plot, since no row has a baseline");
    if (!plot->title)
        return MISUSE(error, "--format svg: this result has nothing to plot");
    const struct canvas canvas = {.stream = stream,
                                  .page = page,
                                  .plot = plot,
                                  .rows = plot->rows,
                                  .value = plot->value,
                                  .top =
                                      46 + CAPTION_HEIGHT * (double)json_array_size(plot->captions),
                                  .low = text_format("%s_low", plot->value),
                                  .high = text_format("%s_high", plot->value)};
    const bool drawn = (plot->x ? draw_lines : draw_bars)(&canvas, error);
    if (drawn)
        fputs("</svg>\n", stream);
    free(canvas.low);
    free(canvas.high);
    return drawn;
}

const struct format format_svg = {.name = "svg", .is_posted = true, .write = write_svg};
