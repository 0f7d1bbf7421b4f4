/* A trace: the verdict, the sites, what to do next, and then the calls and the ranks. */
#ifndef GEMMFAULT_PROGRAM_TRACE_VIEW_H
#define GEMMFAULT_PROGRAM_TRACE_VIEW_H

#include "output/page.h"
#include "program/trace/tracing.h"

void view_tracing(const struct tracing *tracing, struct page *page);

#endif
