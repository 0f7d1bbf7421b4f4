/*
 * A threaded program for fix to be tried on, where there may be no compiler and no Python. Its
 * threads make large temporaries, and the BLAS adds products to new outputs.
 */
#ifndef GEMMFAULT_LAB_SURVEY_CLIENT_H
#define GEMMFAULT_LAB_SURVEY_CLIENT_H

#include "base/error.h"

#define CLIENT_COMMAND "__client"

/* `sum` is the same in every run on one machine. */
bool client_run(double *sum, struct error *error);

#endif
