/* From the ledgers of a program that has ended to the cases of a trace. */
#ifndef GEMMFAULT_TRACE_GATHER_H
#define GEMMFAULT_TRACE_GATHER_H

#include "engine/plan.h"
#include "trace/listener.h"

/* `run` is its sample of the program experiment. */
void trace_gather(struct plan *plan, const struct listener *listener, json_t *run);

#endif
