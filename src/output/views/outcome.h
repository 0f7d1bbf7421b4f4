/* What a table of cases comes to, in a title and a few sentences. */
#ifndef GEMMFAULT_OUTPUT_VIEWS_OUTCOME_H
#define GEMMFAULT_OUTPUT_VIEWS_OUTCOME_H

#include "engine/experiment.h"
#include "output/page.h"

/* Gives the page its title, conclusion and plot. `baseline` names what rows are compared with, or
 * is NULL. */
void view_outcome(const struct experiment *experiment, struct page *page, const char *baseline);

#endif
