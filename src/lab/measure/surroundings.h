/* The surroundings of a trial: whether they can hold it, and putting them in force. */
#ifndef GEMMFAULT_LAB_MEASURE_SURROUNDINGS_H
#define GEMMFAULT_LAB_MEASURE_SURROUNDINGS_H

#include "engine/experiment.h"
#include "lab/alloc/allocator.h"

/* What a case needs, in bytes. */
struct footprint {
    double resident;
    double hugetlb;  /* Beside that, from the pool. */
    double reserved; /* Address space that is mapped but mostly unused. */
};

/* Refuses what would not fit, saying how much it needs. `advice` ends the message. */
bool footprint_fits(const struct footprint *need, const struct trial *trial, const char *advice,
                    struct error *error);

/* For the `env` and `preload` axes. */
bool surroundings_prepare_environment(const json_t *axes, json_t *variables, struct error *error);
/*
 * Applies the `cpus`, `numa` and `mitigate` axes, and makes sure that `preload` took. Threads
 * inherit all of them, so this comes before any library is loaded.
 */
bool surroundings_apply(const json_t *axes, json_t *sample, struct error *error);
/* Refuses a page size that the allocator cannot give. */
bool surroundings_suit_allocator(const json_t *axes, const struct allocator *allocator,
                                 struct error *error);
/* From the axes that shape a pool; those that an experiment lacks are as good as unlimited. */
struct pool_request surroundings_pool_request(const struct trial *trial, size_t bytes);
/* The CPUs that a case or row may use, before any quota. NaN if unknown. */
double surroundings_cpus(const json_t *axes, const json_t *machine);
/* Warns if `threads` outnumber the CPUs or the quota. */
void surroundings_review_threads(const json_t *row, double threads, json_t *result);

#endif
