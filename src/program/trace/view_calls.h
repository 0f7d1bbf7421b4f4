/* The BLAS calls of a trace. */
#ifndef GEMMFAULT_PROGRAM_TRACE_VIEW_CALLS_H
#define GEMMFAULT_PROGRAM_TRACE_VIEW_CALLS_H

#include "output/page.h"
#include "program/trace/tracing.h"

void view_calls(const struct tracing *tracing, struct page *page);

#endif
