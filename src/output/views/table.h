/* A result as a table: constant axes once above it, and only what varies in its columns. */
#ifndef GEMMFAULT_OUTPUT_VIEWS_TABLE_H
#define GEMMFAULT_OUTPUT_VIEWS_TABLE_H

#include "engine/plan.h"
#include "output/page.h"

/* The usual table of an experiment, with its plot. */
void view_table(const struct plan *plan, struct page *page);
/* The same from copies of its rows, whose space-separated further columns follow the verdict. */
void view_table_with(const struct plan *plan, struct page *page, json_t *rows, const char *beside);
/* The constant axes, a table of id, varying axes and the space-separated `tail`, and the reasons.
 */
void view_cases(const struct experiment *experiment, struct page *page, json_t *rows,
                const char *tail);
void view_constants(const struct experiment *experiment, struct page *page, const json_t *rows);

/* Why rows did not run, once for each reason. */
void view_reasons(struct page *page, const json_t *rows);
/* As in "rows 1, 2 and 17 more". The caller frees it. */
char *view_ids(const json_t *ids);
/* The message of a warning, with its rows. The caller frees it. */
char *view_warning(const json_t *result, const json_t *warning);
/* As in "3.41 (95% interval 3.30 to 3.52)". The caller frees it. */
char *view_interval(struct interval interval, const char *unit);

#endif
