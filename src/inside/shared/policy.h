/*
 * What the variables of fix ask of the BLAS hooks. The command reads them with the same function as
 * the library, so the two cannot disagree.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_POLICY_H
#define GEMMFAULT_INSIDE_SHARED_POLICY_H

#include "prefault/prefault.h"

#define FIX_MIN_MIB_DEFAULT 1

enum fix_when { FIX_OFF, FIX_CERTAIN, FIX_ALWAYS };

struct fix_policy {
    enum fix_when when;
    bool held_back; /* Nothing is done after all, since there are several NUMA nodes. */
    int advice;     /* For madvise(); 0 for none. */
    bool collapses; /* An output is put in huge pages without any advice. */
    const struct prefault *prefault;
    double least_bytes;
    bool verbose;
    const char *invalid, *accepted; /* A variable with a wrong value, and what it takes; or NULL. */
};

/* From the environment. `unasked` holds if no variable says when or how. */
struct fix_policy fix_policy_read(enum fix_when unasked);
const char *fix_when_name(enum fix_when when);

#endif
