/* The BLAS that rows were measured with, in words. */
#ifndef GEMMFAULT_EXPERIMENT_LIBRARY_H
#define GEMMFAULT_EXPERIMENT_LIBRARY_H

#include <jansson.h>

#define LIBRARY_LABEL "BLAS"

/* From the `blas_` fields of a row. NULL if it has none; the caller frees it. */
char *library_description(const json_t *row);
/* An experiment's summary: the library, if all rows have the same. */
void library_summarise(const json_t *rows, json_t *facts);

#endif
