/* What fresh memory costs on this machine. */
#ifndef GEMMFAULT_PROGRAM_RECORD_PRICE_H
#define GEMMFAULT_PROGRAM_RECORD_PRICE_H

#include <stdbool.h>

/* NaN for what cannot be had. */
struct prices {
    double small, huge; /* Seconds for a GiB to be faulted in and given back. */
    double read_first;  /* Further seconds for a GiB that two threads read before they write it. */
    double yield;       /* Seconds for a call of sched_yield(). */
};

/* Takes about a hundredth of the run that it is for, and from two to fifty milliseconds. */
struct prices prices_measure(double run_seconds, bool with_huge_pages, bool with_reads);

#endif
