/* What a survey concludes beyond its single steps. It is a pure function of their plans. */
#ifndef GEMMFAULT_LAB_SURVEY_SURVEY_H
#define GEMMFAULT_LAB_SURVEY_SURVEY_H

#include "lab/survey/step.h"

/* A diagnosis of huge pages at one thread count. */
struct race_point {
    double threads, ms;
    double huge_share;
    double faults_per_huge_page; /* NaN unless all of the output was in huge pages. */
    bool races;
    struct interval memset_speedup, prefault_speedup;
};

enum race_verdict {
    RACE_NOT_RUN, /* The step with all threads has no result, or there is only one CPU. */
    RACE_NO_HUGE_PAGES,
    RACE_NOISY,     /* It is unclear whether a memset gains much. */
    RACE_NO_GAIN,   /* It surely does not. */
    RACE_ACCOUNTS,  /* It does, threads race, and avoiding only the race gains most of that. */
    RACE_NOT_SHOWN, /* It does, and pages fault more than once, but the rest is not shown. */
    RACE_ABSENT,    /* It does, though each page faults only once. */
};

enum target_outcome { TARGET_MET, TARGET_UNCLEAR, TARGET_MISSED, TARGET_UNAVAILABLE };

struct target {
    const char *text;
    size_t callers;
    struct interval value;
    double least;
    enum target_outcome outcome;
};

enum { TARGETS_MOST = 8 };

struct survey {
    struct race_point points[STEPS_MOST];
    size_t point_count;
    enum race_verdict race; /* At the last point. */
    struct target targets[TARGETS_MOST];
    size_t target_count, met, missed;
};

struct survey survey_of(const struct step *steps, size_t count);

#endif
