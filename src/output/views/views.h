/*
 * A *view* lays a result out on a page. These serve any experiment: they name none, and they add
 * nothing to the result. The view of a conclusion lives beside that conclusion.
 */
#ifndef GEMMFAULT_OUTPUT_VIEWS_VIEWS_H
#define GEMMFAULT_OUTPUT_VIEWS_VIEWS_H

#include "engine/experiment.h"
#include "engine/plan.h"
#include "output/page.h"

/*
 * table.c: A result as a table: constant axes once above it, and only what varies in its columns.
 */

/* The usual table of an experiment, with its plot. */
void view_table(const struct plan *plan, struct page *page);
/*
 * The table alone or its pivot, from copies of the rows, whose space-separated further columns
 * follow the verdict. Returns what rows are compared with, or NULL. The caller frees it.
 */
char *view_rows(const struct plan *plan, struct page *page, json_t *rows, const char *beside);
/* The constant axes, a table of id, varying axes and the space-separated `tail`, and the reasons.
 */
void view_cases(const struct experiment *experiment, struct page *page, json_t *rows,
                const char *tail);
void view_constants(const struct experiment *experiment, struct page *page, const json_t *rows);

/* The sentences that an experiment has added to the result. */
void view_notes(struct page *page);
/* Why rows did not run, once for each reason. */
void view_reasons(struct page *page, const json_t *rows);
/* The message of a warning, with its rows. The caller frees it. */
char *view_warning(const json_t *result, const json_t *warning);
/* As in "k, threads and huge", where `last` is " and ". The caller frees it. */
char *view_listed(const json_t *words, const char *last);
/* As in "3.41 (95% interval 3.30 to 3.52)". The caller frees it. */
char *view_interval(struct interval interval, const char *unit);

/* axes.c: Which axes a reader needs to see, and where. */

/* A new array of the axes in which rows differ. */
json_t *view_varying_axes(const struct experiment *experiment, const json_t *rows);
/* A new array of the rows of a page that can have a value under that key. */
json_t *view_rows_for(const struct page *page, const char *key);
/* What the values under a key are, in words. */
const char *view_meaning(const struct experiment *experiment, const char *key);

/* As in "n=64 k=8", for those that do not vary. The caller frees it. */
char *view_constant_axes(const struct experiment *experiment, const struct page *page,
                         const json_t *rows);
/* The same without those that are at their defaults and say little. */
char *view_telling_axes(const struct experiment *experiment, const struct page *page,
                        const json_t *rows);

/* pivot.c: Some axes across, the others down, and one figure in each cell. */

/* A new record of the `columns`, those of them that are axes going `down`, and the `rows`. */
json_t *view_pivot_table(const struct experiment *experiment, const struct page *page,
                         bool for_people);
void view_pivot(const struct experiment *experiment, struct page *page);

/* outcome.c: What a table of cases comes to, in a title and a few sentences. */

/* Gives the page its title, conclusion and plot. `baseline` names what rows are compared with, or
 * is NULL. */
void view_outcome(const struct experiment *experiment, struct page *page, const char *baseline);
/* The same without the conclusion. */
void view_headline(const struct experiment *experiment, struct page *page, const char *baseline);

/* plot.c: Chooses what a result's plot shows. */

/* Lines along the axis that --plot names, or along one that has three values; else bars. Takes over
 * the title. */
void view_plot(const struct experiment *experiment, struct page *page, char *title);
/* Bars whatever was asked for, named by an array of columns. Takes over all three. */
void view_bars(const struct experiment *experiment, struct page *page, char *title, json_t *rows,
               json_t *names);
/* Adds the machine, what the rows of any experiment share, and a line on the method. */
void view_captions(const struct experiment *experiment, struct page *page, const char *method);

/* machine.c: The machine and the command, for a reader. */

void view_machine(struct page *page, const json_t *machine);
/* What a bug report needs beyond the result: the machine, and the command to repeat it. */
void view_provenance(struct page *page);

#endif
