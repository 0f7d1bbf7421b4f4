/* The candidates of tune, fastest first, and the line to paste. */
#ifndef GEMMFAULT_VIEW_TUNE_H
#define GEMMFAULT_VIEW_TUNE_H

#include "output/page.h"
#include "tune/tuning.h"

void view_tuning(const struct tuning *tuning, struct page *page);

#endif
