/* A sweep, with the published figures beside those of the classic preset. */
#ifndef GEMMFAULT_VIEW_PUBLISHED_H
#define GEMMFAULT_VIEW_PUBLISHED_H

#include "engine/plan.h"
#include "output/page.h"

void view_sweep(const struct plan *plan, struct page *page);

#endif
