/* The candidates of tune, fastest first, and the line to paste. */
#ifndef GEMMFAULT_VIEW_TUNE_H
#define GEMMFAULT_VIEW_TUNE_H

#include "engine/plan.h"
#include "output/page.h"

void view_tune(const struct plan *plan, struct page *page);

#endif
