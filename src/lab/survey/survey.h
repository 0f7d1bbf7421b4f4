/*
 * A *survey* is a list of *steps*, each an ordinary command that saves its own file. They are
 * grouped in *parts*. All that the survey says is read back from those files, so one that was cut
 * short can go on.
 */
#ifndef GEMMFAULT_LAB_SURVEY_SURVEY_H
#define GEMMFAULT_LAB_SURVEY_SURVEY_H

#include "base/error.h"
#include "engine/plan.h"
#include "output/page.h"

/* step.c: The commands of a survey, for a machine of a given size. */

/* The values of --parts, in the order of the enum. */
#define PART_WORDS "classic race locks ipi fix gpu"
enum part { PART_CLASSIC, PART_RACE, PART_LOCKS, PART_IPI, PART_FIX, PART_GPU, PART_COUNT };

enum { STEPS_MOST = 20 };

struct step {
    enum part part;
    char *name; /* Of its saved file. */
    const char *heading;
    json_t *words;  /* After "gemmfault", and without --save. */
    double seconds; /* Its own time limit, or 0 if it ends by itself. */
    bool decides;   /* The conclusion of its part is drawn from it. */

    /* Once it has run, or has been passed over. */
    struct plan *plan; /* As far as it got, or NULL. */
    enum status status;
    char *problem; /* Unless its status is STATUS_OK. */
};

const char *part_name(enum part part);
/* Returns how many there are. `wanted` has a flag for each part. */
size_t steps_for(const json_t *machine, const bool wanted[static PART_COUNT],
                 struct step steps[static STEPS_MOST]);
void step_free(struct step *step);

/* What a survey concludes beyond its single steps. It is a pure function of their plans. */

/* A diagnosis of huge pages at one thread count. */
struct page_race_point {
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
    struct page_race_point points[STEPS_MOST];
    size_t point_count;
    enum race_verdict race; /* At the last point. */
    struct target targets[TARGETS_MOST];
    size_t target_count, met, missed;
};

struct survey survey_of(const struct step *steps, size_t count);

/* view.c: A survey as one report: its conclusions, and then the page of each step. */

void view_survey(const struct survey *survey, struct page *page);
/* `own` is the step's own page, or NULL if it has none. */
void view_step(const struct step *step, const struct page *own, struct page *page);

/*
 * client.c: A threaded program for fix to be tried on, where there may be no compiler and no
 * Python. Its threads make large temporaries, and the BLAS adds products to new outputs.
 */

#define CLIENT_COMMAND "__client"

/* `sum` is the same in every run on one machine. */
bool client_run(double *sum, struct error *error);

#endif
