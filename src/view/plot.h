/* Chooses what a result's plot shows. */
#ifndef GEMMFAULT_VIEW_PLOT_H
#define GEMMFAULT_VIEW_PLOT_H

#include "engine/experiment.h"
#include "output/page.h"

/* Lines along the axis that --plot names, or along one that has three values; else bars. */
void view_plot(const struct experiment *experiment, struct page *page);
/* Bars whatever was asked for, named by an array of columns, which this takes over. */
void view_bars(const struct experiment *experiment, struct page *page, json_t *names);

#endif
