/* From the ledgers of a program that has ended to the cases of a trace. */
#ifndef GEMMFAULT_PROGRAM_RECORD_GATHER_H
#define GEMMFAULT_PROGRAM_RECORD_GATHER_H

#include "engine/plan.h"
#include "program/record/listener.h"

/* `run` is its sample of the program experiment. */
void trace_gather(struct plan *plan, const struct listener *listener, json_t *run);

#endif
