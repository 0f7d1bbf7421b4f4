/* The environment through which the fix command, or a user, instructs the preloaded libraries. */
#ifndef GEMMFAULT_INSIDE_SHARED_VARIABLES_H
#define GEMMFAULT_INSIDE_SHARED_VARIABLES_H

#include <stdbool.h>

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

#endif
