/* Which axes a reader needs to see, and where. */
#ifndef GEMMFAULT_VIEW_AXES_H
#define GEMMFAULT_VIEW_AXES_H

#include "engine/experiment.h"

/* A new array of the axes in which rows differ. */
json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows);
/* The column that shows an axis: its own, or for a shorthand the first that it sets. */
const char *view_column_of(const struct experiment *experiment, const char *name);

#endif
