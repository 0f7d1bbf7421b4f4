/*
 * The ipi experiment times one *method* of interrupting the other CPUs of a process, while *busy*
 * threads keep those CPUs in it. The interrupts are the kernel's own counts, which are system-wide.
 */
#ifndef GEMMFAULT_LAB_IPI_IPI_H
#define GEMMFAULT_LAB_IPI_IPI_H

#include "base/error.h"
#include "engine/experiment.h"

#include <pthread.h>
#include <stddef.h>

extern const struct experiment experiment_ipi;

bool ipi_run(const struct trial *trial, json_t *sample, struct error *error);
/* Sets `us_per_busy` in rows, and `crossovers` and notes in the result. */
void ipi_conclude(const struct settings *settings, json_t *result);

/* method.c: Operations that interrupt, or might interrupt, the other CPUs of a process. */

/* Operations go in batches, each on a page of its own, so that preparing adds few interrupts. */
enum { IPI_BATCH = 256 };

struct ipi_targets {
    const pthread_t *threads; /* Every other thread, busy or not. */
    size_t thread_count;
    size_t busy;
    const size_t *cpus; /* Those with a busy thread, other than the sender's. */
    size_t cpu_count;
    size_t threshold;
    bool crowded; /* Some thread may need the sender's CPU. */
    char *pages;  /* IPI_BATCH of them. */
};

/* Each function returns 0 or the kernel's error. */
struct ipi_method {
    const char *name;
    int (*enrol)(void);                                /* Optional, once. */
    int (*prepare)(const struct ipi_targets *targets); /* Optional, before each batch. */
    int (*operate)(const struct ipi_targets *targets, size_t index);
};

/* NULL past the last. */
const char *ipi_method_name(size_t index);
/* NULL if there is none of that name. */
const struct ipi_method *ipi_method_find(const char *name);
/* How many signals have been answered. */
size_t ipi_answers(void);

#endif
