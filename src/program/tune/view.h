/* The candidates of tune, fastest first, and the line to paste. */
#ifndef GEMMFAULT_PROGRAM_TUNE_VIEW_H
#define GEMMFAULT_PROGRAM_TUNE_VIEW_H

#include "output/page.h"
#include "program/tune/tuning.h"

void view_tuning(const struct tuning *tuning, struct page *page);

#endif
