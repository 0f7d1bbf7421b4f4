/*
 * A diagnosis measures the user's case beside *variants*, each with one thing changed. Every case
 * has a *role*, and their *readings* are the *evidence*. From that alone follow the *findings*,
 * which name causes, the *remedies*, which are variants that a user could adopt, and the *advice*.
 * So a saved diagnosis concludes as it did live.
 */
#ifndef GEMMFAULT_LAB_DIAGNOSE_DIAGNOSIS_H
#define GEMMFAULT_LAB_DIAGNOSE_DIAGNOSIS_H

#include "lab/diagnose/evidence.h"
#include "lab/diagnose/finding.h"
#include "lab/diagnose/remedy.h"
#include "lab/diagnose/variant.h"
#include "output/page.h"

/* advice.c: What a person should do about a diagnosis, best first. */

enum { ADVICE_MOST = 4 };

struct advice {
    enum action action;
    char *summary;
    const struct reading *reading; /* Of its speedup. For ACTION_NOTHING it has not run. */
    json_t *options;               /* That measure it, or NULL. */
    struct code code;
};

/* `confirmed` is the remedy for fresh outputs, or NULL. Returns how many there are, at least one.
 */
size_t advice_decide(const struct evidence *evidence, const struct remedy *confirmed,
                     struct advice advice[static ADVICE_MOST]);
void advice_free(struct advice *advice);
const char *action_name(enum action action);

/* boundary.c: Where along the axis of --boundary a confirmed remedy stops paying. */

enum boundary_axis { ALONG_NOTHING, ALONG_K, ALONG_SIZE, ALONG_THREADS };

struct boundary_point {
    double value;
    const struct reading *reading;
    enum payoff pays;
};

/* From the user's point outwards: the last value that pays, and the first that does not, or NaN. */
struct boundary_limit {
    double pays, stops;
};

struct boundary {
    const char *axis;              /* NULL if none was asked for. */
    struct boundary_point *points; /* Rising. There are none without a confirmed remedy. */
    size_t count;
    struct boundary_limit below, above;
};

enum boundary_axis boundary_axis(const struct plan *plan);
/* Where a case stands along it. */
double boundary_position(enum boundary_axis axis, const struct reading *reading);
/* The caller frees its points. */
struct boundary boundary_of(const struct evidence *evidence);

/* What diagnose concludes. It borrows from the plan. */

/* What became of the controls that --callers asks for. */
enum lock_control { LOCK_NOT_ASKED, LOCK_NOT_EXAMINED, LOCK_NOT_BLAMED, LOCK_BLAMED };

struct diagnosis {
    struct evidence evidence;
    const struct reading *given; /* If it has not run, nothing is concluded. */
    bool worst_case;             /* Every output was fresh, whatever a program's malloc would do. */
    bool malloc_recycles;        /* It would, in a plain loop. */
    enum fault_cost fault_cost;
    struct contrast cost; /* Milliseconds a call as given, and on resident memory. */

    struct finding findings[FINDINGS_MOST];
    size_t finding_count;
    enum lock_control lock;
    const struct reading *processes; /* The callers of that control, as processes. */

    struct remedy remedies[ROLE_COUNT];
    size_t remedy_count;
    enum role measured_again;      /* The most promising one, or ROLE_NONE. */
    struct interval fresh_speedup; /* Of that, on trials of its own. */
    bool confirmed;
    struct remedy remedy; /* If so. */
    struct boundary boundary;

    struct advice advice[ADVICE_MOST];
    size_t advice_count;
    enum language language; /* To show it in. */
    bool done_already; /* The confirmed remedy, by that language's library; it is then no advice. */
    char *lacks;       /* What the user's time limit left no room for, or NULL. */
};

struct diagnosis diagnosis_of(const struct plan *plan);
void diagnosis_free(struct diagnosis *diagnosis);
/* Adds it to the result of the same plan. */
void diagnosis_write(const struct diagnosis *diagnosis, json_t *result);

/* view.c: A diagnosis on one screen: the cost, the findings, the remedies. */

void view_diagnosis(const struct diagnosis *diagnosis, struct page *page);

#endif
