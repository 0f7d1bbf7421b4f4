/*
 * A misspelt key of a record would read as null. The tests therefore declare every key that there
 * is, and any other aborts. Until the first declaration, nothing is checked.
 */
#ifndef GEMMFAULT_BASE_KEYS_H
#define GEMMFAULT_BASE_KEYS_H

#include <stdio.h>

/* Space-separated keys. Not to be called once there are threads. */
void keys_declare(const char *keys);
/* Returns the key, if it is declared, or is a declared one with a suffix of an interval. */
const char *key_checked(const char *key);
/* One a line. */
void keys_list(FILE *stream);

#endif
