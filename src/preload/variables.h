/* The environment through which the fix command, or a user, instructs the preloaded library. */
#ifndef GEMMFAULT_PRELOAD_VARIABLES_H
#define GEMMFAULT_PRELOAD_VARIABLES_H

#define PRELOAD_LIBRARY "libgemmfault.so"

#define FIX_WHEN "GEMMFAULT_FIX"
#define FIX_HUGE "GEMMFAULT_HUGE"
#define FIX_PREFAULT "GEMMFAULT_PREFAULT"
#define FIX_MIN_BYTES "GEMMFAULT_MIN_BYTES"
#define FIX_VERBOSE "GEMMFAULT_VERBOSE"

/* For ASAN_OPTIONS: lets a library be preloaded ahead of AddressSanitizer's runtime. */
#define SANITIZER_TOLERANCE "verify_asan_link_order=0"

enum { FIX_MIN_BYTES_DEFAULT = 1 << 20 };

#endif
