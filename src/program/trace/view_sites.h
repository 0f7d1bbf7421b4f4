/* The sites of a trace: as lines, as a plot, and as stacks for a flame graph. */
#ifndef GEMMFAULT_PROGRAM_TRACE_VIEW_SITES_H
#define GEMMFAULT_PROGRAM_TRACE_VIEW_SITES_H

#include "base/text.h"
#include "output/page.h"
#include "program/trace/tracing.h"

void view_sites(const struct tracing *tracing, struct page *page);
void view_site_plot(const struct tracing *tracing, struct page *page);
void view_stacks(const struct tracing *tracing, struct page *page);
/* Two digits, since these are estimates. */
struct brief view_seconds(double seconds);

#endif
