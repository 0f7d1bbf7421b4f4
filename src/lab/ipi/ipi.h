/* The parts of the ipi experiment. */
#ifndef GEMMFAULT_LAB_IPI_IPI_H
#define GEMMFAULT_LAB_IPI_IPI_H

#include "engine/experiment.h"

extern const struct experiment experiment_ipi;

bool ipi_run(const struct trial *trial, json_t *sample, struct error *error);
/* Sets `us_per_busy` in rows, and `crossovers` and notes in the result. */
void ipi_conclude(const struct settings *settings, json_t *result);

#endif
