/* The contend experiment. */
#ifndef GEMMFAULT_LAB_CONTEND_CONTEND_H
#define GEMMFAULT_LAB_CONTEND_CONTEND_H

#include "engine/experiment.h"

extern const struct experiment experiment_contend;

#endif
