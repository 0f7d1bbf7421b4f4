/*
 * The command, or a user, instructs the three *libraries* through *variables*, and hears from them
 * through the *segments* of segment.h. This folder is all of inside/ that the command includes, so
 * each name and layout stands once.
 */
#ifndef GEMMFAULT_INSIDE_SHARED_VARIABLES_H
#define GEMMFAULT_INSIDE_SHARED_VARIABLES_H

#include "prefault/prefault.h"

#include <stdbool.h>
#include <stddef.h>

#define PRELOAD_LIBRARY "libgemmfault.so"
#define SITES_LIBRARY "libgemmfault-sites.so"
#define RECYCLE_LIBRARY "libgemmfault-recycle.so"

#define FIX_WHEN "GEMMFAULT_FIX"
#define FIX_HUGE "GEMMFAULT_HUGE"
#define FIX_PREFAULT "GEMMFAULT_PREFAULT"
#define FIX_MIN_BYTES "GEMMFAULT_MIN_BYTES"
#define FIX_VERBOSE "GEMMFAULT_VERBOSE"
#define RECYCLE_WHETHER "GEMMFAULT_RECYCLE"
#define RECYCLE_CLEAR "GEMMFAULT_CLEAR"
#define RECYCLE_HEADROOM "GEMMFAULT_HEADROOM"

/* For ASAN_OPTIONS: lets a library be preloaded ahead of AddressSanitizer's runtime. */
#define SANITIZER_TOLERANCE "verify_asan_link_order=0"

enum { VARIABLE_MOST = 32 };

/* Without white space, and in lower case. False if the variable is unset or empty. */
bool variable_read(const char *name, char word[static VARIABLE_MOST]);

/* What they ask of the BLAS hooks. */

#define FIX_MIN_MIB_DEFAULT 1

enum fix_when { FIX_OFF, FIX_CERTAIN, FIX_ALWAYS };

struct fix_policy {
    enum fix_when when;
    bool held_back; /* Nothing is done after all, since it may run on several NUMA nodes. */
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

/*
 * filters.c: A seccomp filter can kill a process for a system call that the plain run never makes,
 * and a process cannot ask what its filters forbid. So the libraries work only under filters that
 * are known to be harmless: those that the command has tried their calls under, or those that a
 * container puts on all its processes.
 */

/* How many of the filters in force the command has found harmless. */
#define FILTERS_VARIABLE "GEMMFAULT_FILTERS"
#define FILTERS_UNKNOWN ((size_t)-1)

/* From a process's status file. It makes only calls that the loader has made already. */
size_t filters_count(const char *status_path);
/* The first call reads the filters, and so is for a constructor. */
bool filters_are_harmless(void);
/* The program is adding one. */
void filters_note_new(void);

/* Whether it is that of one of the libraries. */
bool path_is_ours(const char *path);

#endif
