/*
 * Looks for shared libraries without loading them. Each of these takes space-separated file names,
 * and adds those that it finds to an array, once each and in that order.
 */
#ifndef GEMMFAULT_SYS_LIBRARIES_H
#define GEMMFAULT_SYS_LIBRARIES_H

#include <jansson.h>

/* Their paths in the active conda environment. */
void libraries_in_conda(const char *names, json_t *found);
/* Their paths in LD_LIBRARY_PATH and in this program's own run path, a folder at a time. */
void libraries_in_own_folders(const char *names, json_t *found);
/* The names that the loader would find, wherever that is. */
void libraries_by_loader(const char *names, json_t *found);

#endif
