/* Chooses what a result's plot shows. */
#ifndef GEMMFAULT_OUTPUT_VIEWS_PLOT_H
#define GEMMFAULT_OUTPUT_VIEWS_PLOT_H

#include "engine/experiment.h"
#include "output/page.h"

/* Lines along the axis that --plot names, or along one that has three values; else bars. Takes over
 * the title. */
void view_plot(const struct experiment *experiment, struct page *page, char *title);
/* Bars whatever was asked for, named by an array of columns. Takes over all three. */
void view_bars(const struct experiment *experiment, struct page *page, char *title, json_t *rows,
               json_t *names);
/* Adds the machine, what the rows share, and a line on the method. */
void view_captions(const struct experiment *experiment, struct page *page, const char *method);

#endif
