/* The cases that a trace is saved as. */
#ifndef GEMMFAULT_PROGRAM_PROFILE_PROFILE_H
#define GEMMFAULT_PROGRAM_PROFILE_PROFILE_H

#include "engine/experiment.h"

extern const struct experiment experiment_trace, experiment_inventory, experiment_stack;

#endif
