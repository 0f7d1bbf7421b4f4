/*
 * The gemm experiment times products of one *shape* into *outputs* that are fresh or resident, as
 * the case says. A *window* is the outputs between two pauses. Renewing it and checking results is
 * not timed, and a trial whose result is wrong has no time.
 */
#ifndef GEMMFAULT_LAB_GEMM_GEMM_H
#define GEMMFAULT_LAB_GEMM_GEMM_H

#include "engine/experiment.h"
#include "engine/plan.h"
#include "output/page.h"

#include <jansson.h>

extern const struct experiment experiment_gemm;

/* From this size NumPy asks for huge pages for an array. */
#define NUMPY_HUGE_BYTES 0x1p22

/* Sets the axes to what NumPy does, except those that are keys of `given`. */
void gemm_like_numpy(json_t *axes, const json_t *given);
/* Why a row that asked for huge pages got too few, or NULL if it got them. Static text. */
const char *gemm_huge_shortfall(const json_t *row, const json_t *machine);

/* view.c: One gemm case as a short block. */

void view_run(const struct plan *plan, struct page *page);
/* The case in words, as in "cgemm, C 1024 x 1024, k 32, ...". The caller frees it. */
char *view_gemm_case(const json_t *row);

#endif
