/* A trace: the verdict, the sites, what to do next, and then the calls and the ranks. */
#ifndef GEMMFAULT_VIEW_TRACE_H
#define GEMMFAULT_VIEW_TRACE_H

#include "output/page.h"
#include "trace/tracing.h"

void view_tracing(const struct tracing *tracing, struct page *page);

#endif
