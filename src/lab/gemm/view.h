/* One gemm case as a short block. */
#ifndef GEMMFAULT_LAB_GEMM_VIEW_H
#define GEMMFAULT_LAB_GEMM_VIEW_H

#include "engine/plan.h"
#include "output/page.h"

void view_run(const struct plan *plan, struct page *page);
/* The case in words, as in "cgemm, C 1024 x 1024, k 32, ...". The caller frees it. */
char *view_gemm_case(const json_t *row);

#endif
