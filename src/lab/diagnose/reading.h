/*
 * What one case of a diagnosis was, and what it measured: the only place that reads those from its
 * row. Figures are medians for a call. Whatever is unknown is NaN, as all are if the case failed.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_READING_H
#define GEMMFAULT_LAB_DIAGNOSE_READING_H

#include "blas/shape.h"
#include "lab/diagnose/role.h"
#include "prefault/prefault.h"
#include "sys/paging.h"

struct reading {
    bool ran;
    size_t index; /* Of its case; NO_CASE unless it ran. */
    enum role role;
    json_t *row; /* For describing it; NULL unless it ran. */

    struct shape shape;
    size_t offset;
    enum huge huge;
    const struct prefault *prefault;        /* NULL for none. */
    bool from_malloc, zeroed, always_fresh; /* What its allocator is like. */
    bool of_unknown_origin; /* Outputs are fresh by construction, as no allocator was named. */
    bool resident;          /* C is made so, or is reused. */
    bool primed;
    double cpus; /* That it may run on. */
    double page_bytes, huge_page_bytes;

    size_t trials;
    double ms, faults, pages, threads;
    double huge_share, remote_share, tlb_ipis, compaction_stalls;
    const char *nodes;
    const char *huge_shortfall; /* Why it got fewer huge pages than it asked for, or NULL. */
    struct interval speedup;    /* Over its baseline. */

    /* Of the controls that other experiments provide. */
    double callers, calls_per_s, busy;
};

/* Accepts NO_CASE. */
struct reading reading_of(const struct plan *plan, size_t index);
void reading_free(struct reading *reading);

/* The faults that a call takes if it writes each page of a fresh output once. */
double reading_first_touches(const struct reading *reading);
/* Whether its output is fresh, judged by its faults beyond the `background` of a resident one. */
bool reading_is_fresh(const struct reading *reading, double background);

/* The sizes of pages, or the usual ones if they are unknown. */
size_t reading_page(const struct reading *reading);
size_t reading_huge_page(const struct reading *reading);
bool reading_wants_huge(const struct reading *reading);
/* The name of what it gives to madvise(), or NULL. */
const char *reading_advice(const struct reading *reading);

/* The machine, as far as a diagnosis depends on it. */
struct host {
    bool guest; /* A virtual machine. */
    bool has_thp;
    const char *thp_defrag;
    double cpu_quota;
};

struct host host_of(const struct plan *plan);

#endif
