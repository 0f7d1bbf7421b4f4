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
#include "lab/diagnose/guard.h"
#include "lab/diagnose/remedy.h"
#include "lab/diagnose/variant.h"
#include "output/page.h"

/* advice.c: What a person should do about a diagnosis, best first. */

enum { ADVICE_MOST = 4 };

struct advice {
    char *summary;
    struct remedy remedy; /* For ACTION_NOTHING, its cases have not run. */
};

/* Returns how many there are, at least one. */
size_t advice_decide(const struct evidence *evidence, bool with_confirmed,
                     struct advice advice[static ADVICE_MOST]);
struct advice advice_for_library(const struct evidence *evidence, const struct guard *guard);
void advice_free(struct advice *advice);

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
    struct guard guard;

    struct advice advice[ADVICE_MOST];
    size_t advice_count;
    enum language language; /* To show it in. */
    bool done_already; /* The confirmed remedy, by that language's library; it is then no advice. */
    char *lacks;       /* What a time limit or an interrupt left no room for, or NULL. */
};

struct diagnosis diagnosis_of(const struct plan *plan);
void diagnosis_free(struct diagnosis *diagnosis);
/* Adds it to the result of the same plan. */
void diagnosis_write(const struct diagnosis *diagnosis, json_t *result);

/* lacks.c: What is missing from one that was cut short, in words, or NULL. The caller frees it. */

char *diagnosis_lacks(const struct diagnosis *diagnosis);

/* view.c: A diagnosis on one screen: the cost, the findings, the remedies. */

void view_diagnosis(const struct diagnosis *diagnosis, struct page *page);

#endif
