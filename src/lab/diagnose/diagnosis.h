/* What diagnose concludes. It borrows from the plan. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_DIAGNOSIS_H
#define GEMMFAULT_LAB_DIAGNOSE_DIAGNOSIS_H

#include "lab/diagnose/advice.h"
#include "lab/diagnose/boundary.h"
#include "lab/diagnose/finding.h"
#include "lab/diagnose/remedy.h"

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

#endif
