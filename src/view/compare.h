/* Joined runs, with each side's figure beside the first side's. */
#ifndef GEMMFAULT_VIEW_COMPARE_H
#define GEMMFAULT_VIEW_COMPARE_H

#include "compare/comparison.h"
#include "output/page.h"

void view_comparison(const struct comparison *comparison, struct page *page);

#endif
