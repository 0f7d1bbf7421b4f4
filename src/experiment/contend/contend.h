/* The contend experiment. */
#ifndef GEMMFAULT_EXPERIMENT_CONTEND_CONTEND_H
#define GEMMFAULT_EXPERIMENT_CONTEND_CONTEND_H

#include "engine/experiment.h"

extern const struct experiment experiment_contend;

#endif
