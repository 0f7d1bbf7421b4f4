/* The kernel's counters that need no privilege. NaN where one cannot be read. */
#ifndef GEMMFAULT_SYS_COUNTERS_H
#define GEMMFAULT_SYS_COUNTERS_H

/* Of this process, with all its threads. */
struct usage {
    double user_seconds;
    double system_seconds;
    double faults;
    double switches;
};

struct usage usage_read(void);
/* Adds what was used since `start`. */
void usage_add_since(struct usage *total, const struct usage *start);
double usage_peak_mib(void);

/* Of the whole system. */
struct interrupts {
    double tlb;  /* TLB shootdowns; NaN on processors that flush without interrupts. */
    double call; /* Function-call interrupts, the shootdowns included. */
    double reschedule;
};

struct interrupts interrupts_read(void);
/* The kernel's counts are 32 bits wide and wrap; a negative difference is unknown. */
double counter_change(double before, double after);
double compaction_stalls_read(void);

#endif
