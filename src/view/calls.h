/* The BLAS calls of a trace. */
#ifndef GEMMFAULT_VIEW_CALLS_H
#define GEMMFAULT_VIEW_CALLS_H

#include "output/page.h"
#include "trace/tracing.h"

void view_calls(const struct tracing *tracing, struct page *page);

#endif
