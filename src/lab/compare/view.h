/* Joined runs, with each side's figure beside the first side's. */
#ifndef GEMMFAULT_LAB_COMPARE_VIEW_H
#define GEMMFAULT_LAB_COMPARE_VIEW_H

#include "lab/compare/comparison.h"
#include "output/page.h"

void view_comparison(const struct comparison *comparison, struct page *page);

#endif
