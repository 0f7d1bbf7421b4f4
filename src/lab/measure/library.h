/* The BLAS that rows were measured with, in words. */
#ifndef GEMMFAULT_LAB_MEASURE_LIBRARY_H
#define GEMMFAULT_LAB_MEASURE_LIBRARY_H

#include "output/page.h"

#include <jansson.h>

#define LIBRARY_LABEL "BLAS"

/* From the `blas_` fields of a row. NULL if it has none; the caller frees it. */
char *library_description(const json_t *row);
/* An experiment's summary: the library, if all rows have the same. */
void library_summarise(const json_t *rows, json_t *facts);

/* The description, as a fact on a page. */
void view_blas(struct page *page, const json_t *row);

#endif
