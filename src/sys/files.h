/* Reads /proc and /sys through one root, so that a saved tree can stand in for a machine. */
#ifndef GEMMFAULT_SYS_FILES_H
#define GEMMFAULT_SYS_FILES_H

#include <jansson.h>

/* Keeps the pointer. NULL is the running system. */
void sys_set_root(const char *directory);
const char *sys_root(void);

/* The file's text without white space at its ends, or NULL. The caller frees it. */
char *sys_read(const char *path_format, ...) __attribute__((format(printf, 1, 2)));
/* The number that a file starts with, or NaN. */
double sys_number(const char *directory, const char *name);
/* A new array of the names in a directory that start with `prefix`, in natural order. */
json_t *sys_list(const char *directory, const char *prefix);

/* In lines such as "key: value" or "key value". `text` may be NULL. */
char *field_text(const char *text, const char *key);
/* NaN if absent. A value in kB comes back in bytes. */
double field_number(const char *text, const char *key);
/* The word in brackets in a setting such as "always [madvise] never", or NULL. Frees `text`. */
char *selected_word(char *text);

#endif
