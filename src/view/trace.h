/* A trace: its shapes, what the run spent in and outside them, and what to try next. */
#ifndef GEMMFAULT_VIEW_TRACE_H
#define GEMMFAULT_VIEW_TRACE_H

#include "output/page.h"
#include "trace/tracing.h"

void view_tracing(const struct tracing *tracing, struct page *page);

#endif
