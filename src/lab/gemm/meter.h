/* Counters over the timed parts of a trial, which pauses for renewing and checking. */
#ifndef GEMMFAULT_LAB_GEMM_METER_H
#define GEMMFAULT_LAB_GEMM_METER_H

#include "sys/counters.h"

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
