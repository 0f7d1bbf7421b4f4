/*
 * Puts new contents in a regular file's place, so that it is always the old or the whole new one.
 */
#ifndef GEMMFAULT_SYS_REPLACE_H
#define GEMMFAULT_SYS_REPLACE_H

#include <stdbool.h>
#include <stddef.h>

/* A regular file, and not one that is named through a descriptor, as /dev/stdout is. */
bool file_is_replaceable(const char *path);
/* Keeps its permissions, its owner and links to it. False with errno. */
bool file_replace(const char *path, const char *text, size_t length);

#endif
