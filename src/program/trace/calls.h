/* What the BLAS calls of a trace come to. Whatever was not measured is NaN. */
#ifndef GEMMFAULT_PROGRAM_TRACE_CALLS_H
#define GEMMFAULT_PROGRAM_TRACE_CALLS_H

#include "program/trace/bill.h"

struct calls {
    double count, fresh, seconds, faults;
    double tiny;    /* Those that were only counted. */
    bool ambiguous; /* Some counted each other's faults. */
    struct call_faults repeats;
    json_t *worst; /* The row from calls_worst(), or NULL. */
};

/* Of the rows with a whole shape, that whose fresh calls took longest, or else the first; or NULL.
 */
json_t *calls_worst(const json_t *rows);
/* The caller frees `worst`. */
struct calls calls_of(const struct plan *plan);
/* Whether threads read many pages of fresh outputs before they wrote them. */
bool calls_read_with_threads(const struct plan *plan);

#endif
