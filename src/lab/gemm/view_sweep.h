/* A sweep, with the published figures beside those of the classic preset. */
#ifndef GEMMFAULT_LAB_GEMM_VIEW_SWEEP_H
#define GEMMFAULT_LAB_GEMM_VIEW_SWEEP_H

#include "engine/plan.h"
#include "output/page.h"

void view_sweep(const struct plan *plan, struct page *page);

#endif
