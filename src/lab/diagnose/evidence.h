/* What a diagnosis measured, by role. Findings are pure functions of this. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_EVIDENCE_H
#define GEMMFAULT_LAB_DIAGNOSE_EVIDENCE_H

#include "blas/shape.h"
#include "engine/plan.h"
#include "prefault/prefault.h"
#include "sys/paging.h"

/* What each case of a diagnosis is there for. */

enum role {
    ROLE_NONE,
    /* The user's case: a first trial, and then the measured one. */
    ROLE_PILOT,
    ROLE_GIVEN,
    /* Its variants. */
    ROLE_RESIDENT,
    ROLE_MAPPED,
    ROLE_REUSE,
    ROLE_FIX,
    ROLE_PRIMING,
    ROLE_NO_PREFAULT,
    ROLE_MEMSET,
    ROLE_TOUCH,
    ROLE_POPULATE,
    ROLE_PARALLEL,
    ROLE_HUGE,
    ROLE_HUGE_POPULATE,
    ROLE_HUGE_PARALLEL,
    ROLE_SMALL_PAGES,
    ROLE_ALIGNED,
    ROLE_HUGE_ALIGNED,
    ROLE_ONE_THREAD,
    ROLE_FITTING_THREADS,
    ROLE_HALF_THREADS,
    ROLE_MALLOC,
    ROLE_JEMALLOC,
    ROLE_LOCAL_NODE,
    /* The same output with next to no arithmetic, which bounds what its faults can cost. */
    ROLE_FAULT_PRICE,
    /* Controls that follow up a finding. */
    ROLE_OWN_PAGES,
    ROLE_SHARED_PAGES,
    ROLE_NO_SHOOTDOWN,
    ROLE_SHOOTDOWN,
    ROLE_CALLERS_THREADS,
    ROLE_CALLERS_PROCESSES,
    ROLE_ALLOCATOR_THREADS,
    ROLE_ALLOCATOR_PROCESSES,
    /* Fresh trials of the chosen remedy, at the user's shape and along --boundary. */
    ROLE_NAMED, /* By the user. No case has this role, but one can confirm it. */
    ROLE_GIVEN_AGAIN,
    ROLE_CONFIRM,
    ROLE_BOUNDARY_GIVEN,
    ROLE_BOUNDARY,
    ROLE_COUNT,
};

/* As results and saved files have it. */
const char *role_name(enum role role);
/* As people read it. NULL for a case that is not to be set beside the user's. */
const char *role_label(enum role role);
/* Accepts NULL. */
enum role role_named(const char *name);
/* The last case with that role, or NO_CASE. */
size_t role_find(const struct plan *plan, enum role role);
/* The variant that has fresh trials, or ROLE_NONE. */
enum role role_being_confirmed(const struct plan *plan);

/*
 * What one case of a diagnosis was, and what it measured, in the types that findings rest on.
 * Figures are medians for a call. Whatever is unknown is NaN, as all are if the case failed.
 */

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

struct evidence {
    const struct plan *plan;
    size_t count; /* Of its cases when this was gathered. */
    double margin;
    struct host host;
    struct reading *readings; /* One for each case of the plan, and a last one for no case. */
    const struct reading *of[ROLE_COUNT]; /* Never NULL; a role that is missing has not run. */
};

struct evidence evidence_gather(const struct plan *plan);
void evidence_free(struct evidence *evidence);

/* How many times slower a case is than another, in paired trials. */
struct interval evidence_slowdown(const struct evidence *evidence, enum role slow, enum role fast);
/* The paired milliseconds by which `slow` exceeds `fast`. */
struct interval evidence_cost(const struct evidence *evidence, const struct reading *slow,
                              const struct reading *fast);
/* The user's case on one thread: a control, or the case itself. */
const struct reading *evidence_one_thread(const struct evidence *evidence);
/* The same with C written once first, with as many threads at work as can be. */
const struct reading *evidence_prefaulted(const struct evidence *evidence);
/* The faults of a call that have nothing to do with its output; 0 if they are unknown. */
double evidence_background(const struct evidence *evidence);

/* Whether fresh trials showed the chosen remedy to be faster. */
bool evidence_confirms(const struct evidence *evidence);

/* The most of a call's time, as a share, that its faults can take at their measured price; or NaN.
 */
double evidence_fault_bound(const struct evidence *evidence);
/* How many times that price a fault is allowed, since it can evict data and interrupt each thread.
 */
double evidence_fault_allowance(const struct reading *given);

enum fault_cost { FAULTS_ABSENT, FAULTS_CHEAP, FAULTS_UNCLEAR, FAULTS_COSTLY };
enum fault_cost evidence_fault_cost(const struct evidence *evidence);
bool evidence_faults_may_matter(const struct evidence *evidence);
/* Whether the same output, taken from malloc and freed in a loop, was seen not to fault. */
bool evidence_malloc_recycles(const struct evidence *evidence);

#endif
