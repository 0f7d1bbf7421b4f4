/* A trace: its shapes, what the run spent in and outside them, and what to try next. */
#ifndef GEMMFAULT_VIEW_TRACE_H
#define GEMMFAULT_VIEW_TRACE_H

#include "engine/plan.h"
#include "output/page.h"

void view_trace(const struct plan *plan, struct page *page);

#endif
