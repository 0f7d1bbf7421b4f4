/* The cases that a trace is saved as. */
#ifndef GEMMFAULT_EXPERIMENT_TRACE_H
#define GEMMFAULT_EXPERIMENT_TRACE_H

#include "engine/experiment.h"

extern const struct experiment experiment_trace, experiment_inventory, experiment_stack;

#endif
