/* A case of the gemm experiment in the terms that its check and its trial share. */
#ifndef GEMMFAULT_LAB_GEMM_CASE_H
#define GEMMFAULT_LAB_GEMM_CASE_H

#include "blas/shape.h"
#include "engine/experiment.h"
#include "lab/alloc/allocator.h"
#include "prefault/prefault.h"
#include "sys/counters.h"

enum writer { WRITER_BLAS, WRITER_SHARED, WRITER_OWN };

struct gemm_case {
    struct shape shape;
    size_t offset;
    const struct allocator *allocator;
    const struct prefault *prefault;
    enum writer writer;
    bool resident;
    struct paging paging;
    size_t reps;       /* 0 leaves the number to the trial. */
    size_t window;     /* Outputs between two pauses. */
    size_t input_sets; /* Pairs of A and B that take turns. */
    /* Doubles, since they may be far too large until the case is checked. */
    double output_bytes; /* One buffer, from its start to the last element. */
    double slot_bytes;   /* The same in whole pages. */
};

struct gemm_case gemm_case_of(const struct trial *trial);
bool gemm_check(const struct trial *trial, double *memory_bytes, struct error *error);
bool gemm_run(const struct trial *trial, json_t *sample, struct error *error);
/* The thread count that the case asks for; 0 for `auto`. */
size_t gemm_threads_asked(const json_t *axes, const json_t *machine);
/* An upper estimate of the count that it will get. */
size_t gemm_threads_expected(const struct trial *trial);
/* Writes C without a BLAS, each thread a part of every page or whole pages of its own. */
bool gemm_write_plainly(const struct gemm_case *item, const struct region *output, size_t threads,
                        struct error *error);

/* meter.c: Counters over the timed parts of a trial, which pauses for renewing and checking. */

/* Start from zeroes. */
struct meter {
    struct usage used;
    struct interrupts interrupts;
    double compaction_stalls;

    struct usage usage_at_start;
    struct interrupts interrupts_at_start;
    double stalls_at_start;
};

/*
 * Resuming takes two steps, since the system's counters are slow enough to read on a large
 * machine that worker threads could fall asleep: they are woken between the two.
 */
void meter_prepare(struct meter *meter);
void meter_resume(struct meter *meter);
void meter_pause(struct meter *meter);

#endif
