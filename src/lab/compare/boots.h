/* Saved runs by the mitigations that their boots had on. */
#ifndef GEMMFAULT_LAB_COMPARE_BOOTS_H
#define GEMMFAULT_LAB_COMPARE_BOOTS_H

#include "lab/compare/side.h"

/* A bit for each entry of mitigations[]. */
typedef uint32_t mitigation_set;

mitigation_set switched_on(const struct plan *plan);
int set_members(mitigation_set set);
/* Their names, or the parameters that switch them off, with spaces between. The caller frees it. */
char *set_text(mitigation_set set, bool as_parameters);
/* Groups runs, which it takes over, into a side for each set. The first has the most on. */
struct side *boots_group(struct plan **plans, size_t count, size_t *side_count);

#endif
