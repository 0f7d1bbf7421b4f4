/* Where along the axis of --boundary a confirmed remedy stops paying. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_BOUNDARY_H
#define GEMMFAULT_LAB_DIAGNOSE_BOUNDARY_H

#include "lab/diagnose/evidence.h"

enum boundary_axis { ALONG_NOTHING, ALONG_K, ALONG_SIZE, ALONG_THREADS };

struct boundary_point {
    double value;
    const struct reading *reading;
    enum payoff pays;
};

/* From the user's point outwards: the last value that pays, and the first that does not, or NaN. */
struct boundary_limit {
    double pays, stops;
};

struct boundary {
    const char *axis;              /* NULL if none was asked for. */
    struct boundary_point *points; /* Rising. There are none without a confirmed remedy. */
    size_t count;
    struct boundary_limit below, above;
};

enum boundary_axis boundary_axis(const struct plan *plan);
/* Where a case stands along it. */
double boundary_position(enum boundary_axis axis, const struct reading *reading);
/* The caller frees its points. */
struct boundary boundary_of(const struct evidence *evidence);

#endif
