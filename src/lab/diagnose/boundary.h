/*
 * A *pair* is a case with a remedy and the same without, measured side by side. A *walk* goes from
 * one along an axis, until the remedy stops paying. Its course is a function of the evidence, so
 * whatever it would measure next is just what its conclusion lacks.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_BOUNDARY_H
#define GEMMFAULT_LAB_DIAGNOSE_BOUNDARY_H

#include "lab/diagnose/variant.h"

struct trial_pair {
    const struct reading *with, *without; /* Neither has run unless both have. */
    enum payoff pays;
};

/*
 * The pair for those axes. If it has yet to be measured, they become `*wanted`, unless other axes
 * are there already.
 */
struct trial_pair pair_at(const struct evidence *evidence, json_t *plain, json_t **wanted);

enum boundary_axis { ALONG_K, ALONG_SIZE, ALONG_THREADS };

struct walk {
    const struct variant *remedy;
    json_t *start; /* Axes, without the remedy. */
    enum boundary_axis axis;
    double least, most; /* 0 for the usual ones. */
};

struct boundary_point {
    double value;
    struct trial_pair pair;
};

/* Outwards from the point that pays: the last value that does, and the first that does not. */
struct boundary_limit {
    double pays, stops; /* Either may be NaN. */
    bool unfinished;    /* The walk was cut short on this side. */
};

struct boundary {
    const char *axis;              /* NULL if none was asked for. */
    struct boundary_point *points; /* Rising. There are none without a remedy to walk. */
    size_t count;
    struct boundary_limit below, above;
    json_t *wanted; /* The axes of the pair to measure next, or NULL. */
};

struct boundary boundary_along(const struct evidence *evidence, const struct walk *walk);
/* The one that --boundary asks for: of the remedy that the user named, or that was confirmed. */
struct boundary boundary_of(const struct evidence *evidence);
void boundary_free(struct boundary *boundary);

#endif
