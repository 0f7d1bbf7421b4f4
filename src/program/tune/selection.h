/* Which candidates a tuning tries. */
#ifndef GEMMFAULT_PROGRAM_TUNE_SELECTION_H
#define GEMMFAULT_PROGRAM_TUNE_SELECTION_H

#include "program/tune/candidate.h"

enum { CANDIDATES_MOST = 32, SCREENED_MOST = 6 };

/* Whether faults could cost enough for a cure to pass the margin. True if that is unknown. */
bool selection_is_worthwhile(const struct plan *plan);
/* Whether a candidate is tried, and may lead, whatever it does to the faults. */
bool selection_is_unconditional(const struct plan *plan, const char *name);
/* After the first run: fills in those to try, the most promising first, and returns how many. */
size_t selection_of(const struct plan *plan,
                    const struct candidate *chosen[static CANDIDATES_MOST]);
/* What it needs and this machine lacks, or NULL. */
const char *candidate_lacks(const struct candidate *candidate);

#endif
