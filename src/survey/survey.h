/* What a survey concludes beyond its single steps. It is a pure function of their plans. */
#ifndef GEMMFAULT_SURVEY_SURVEY_H
#define GEMMFAULT_SURVEY_SURVEY_H

#include "survey/step.h"

/* A diagnosis of huge pages at one thread count. */
struct race_point {
    double threads, ms;
    double faults_per_huge_page; /* NaN if it got none. */
    bool races;
    struct interval memset_speedup, prefault_speedup;
};

enum race_verdict {
    RACE_UNKNOWN,     /* There were no huge pages, or no intervals. */
    RACE_NO_GAIN,     /* A memset was not shown to gain much. */
    RACE_ACCOUNTS,    /* It gains, threads race, and avoiding only the race gains most of that. */
    RACE_FALLS_SHORT, /* The same, but that gains less. */
    RACE_ABSENT,      /* It gains, though threads do not race. */
};

struct target {
    const char *text;
    size_t callers;
    double value, least; /* It is met if the first is at least the second. */
};

enum { TARGETS_MOST = 8 };

struct survey {
    struct race_point points[STEPS_MOST];
    size_t point_count;
    enum race_verdict race; /* At the last point. */
    struct target targets[TARGETS_MOST];
    size_t target_count, missed;
};

struct survey survey_of(const struct step *steps, size_t count);

#endif
