/* A survey as one report: its conclusions, and then the page of each step. */
#ifndef GEMMFAULT_LAB_SURVEY_VIEW_H
#define GEMMFAULT_LAB_SURVEY_VIEW_H

#include "lab/survey/survey.h"
#include "output/page.h"

void view_survey(const struct survey *survey, struct page *page);
/* `own` is the step's own page, or NULL if it has none. */
void view_step(const struct step *step, const struct page *own, struct page *page);

#endif
