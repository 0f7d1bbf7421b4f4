/* Operations that interrupt, or might interrupt, the other CPUs of a process. */
#ifndef GEMMFAULT_LAB_IPI_METHOD_H
#define GEMMFAULT_LAB_IPI_METHOD_H

#include "base/error.h"

#include <pthread.h>
#include <stddef.h>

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
