/* What tune concludes. It borrows from the plan. */
#ifndef GEMMFAULT_TUNE_TUNING_H
#define GEMMFAULT_TUNE_TUNING_H

#include "engine/plan.h"

enum tuning_outcome {
    TUNING_STOPPED,       /* A plain run failed. */
    TUNING_NO_LEADER,     /* No candidate was worth confirming. */
    TUNING_LEADER_FAILED, /* On its fresh runs. */
    TUNING_UNCONFIRMED,
    TUNING_BEST,
};

struct entrant {
    size_t index; /* Of its case. */
    const char *name;
    json_t *prefix; /* The words to put before the program, or NULL. */
    double seconds, peak_mib;
    struct interval speedup;
    bool changes_rounding;
};

struct tuning {
    enum tuning_outcome outcome;
    const char *reason;     /* Why a plain run or the leader failed. */
    struct entrant *ranked; /* The plain run and the candidates, fastest first. */
    size_t count;
    struct entrant leader; /* On its fresh runs, if it had any. */
    double plain_peak_mib;
    const json_t *program;
};

struct tuning tuning_of(const struct plan *plan);
void tuning_free(struct tuning *tuning);
/* Adds `best`, and each row's `command`, to the result of the same plan. */
void tuning_write(const struct tuning *tuning, const struct plan *plan, json_t *result);

#endif
