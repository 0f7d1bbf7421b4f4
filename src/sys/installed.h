/* The BLAS and malloc libraries on this system, by the names that each distribution gives them. */
#ifndef GEMMFAULT_SYS_INSTALLED_H
#define GEMMFAULT_SYS_INSTALLED_H

#include <jansson.h>

#define BLAS_USUAL "libopenblas.so.0"

/* A new array of values for --blas. The first is the default. */
json_t *installed_blas(void);
/* That default, or the usual name if none was found. Not to be freed. */
const char *installed_default_blas(void);
/* A new object of every build that was found: its short name, and the file to load. */
json_t *installed_blas_builds(void);
/* The file for a short name in any letter case, and otherwise the name. The caller frees it. */
char *installed_blas_file(const char *name);

/* The names of the mallocs that are looked for; NULL past the last. */
const char *installed_malloc_name(size_t index);
/* A new array of values for LD_PRELOAD, the one to use first; NULL if there is no such name. */
json_t *installed_malloc(const char *name);
/* That one, or its usual file name if none was found; NULL likewise. Not to be freed. */
const char *installed_malloc_file(const char *name);

#endif
