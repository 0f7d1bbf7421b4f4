/* Joined runs, with each side's figure beside the first side's. */
#ifndef GEMMFAULT_VIEW_COMPARE_H
#define GEMMFAULT_VIEW_COMPARE_H

#include "engine/experiment.h"
#include "output/page.h"

void view_compare(const struct experiment *experiment, const json_t *across, struct page *page);

#endif
