/* Which axes a reader needs to see, and where. */
#ifndef GEMMFAULT_OUTPUT_VIEWS_AXES_H
#define GEMMFAULT_OUTPUT_VIEWS_AXES_H

#include "engine/experiment.h"
#include "output/page.h"

/* A new array of the axes in which rows differ. */
json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows);
/* The column that shows an axis: its own, or for a shorthand the first that it sets. */
const char *view_column_of(const struct experiment *experiment, const char *name);

/* As in "n=64 k=8", for those that do not vary. The caller frees it. */
char *view_constant_axes(const struct experiment *experiment, const struct page *page,
                         const json_t *rows);
/* The same without those that are at their defaults and say little. */
char *view_telling_axes(const struct experiment *experiment, const struct page *page,
                        const json_t *rows);

#endif
