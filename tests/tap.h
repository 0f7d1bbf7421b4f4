/* Test Anything Protocol output for the tests in C. */
#ifndef GEMMFAULT_TESTS_TAP_H
#define GEMMFAULT_TESTS_TAP_H

#include <stdbool.h>

bool tap_check(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));
void tap_skip(const char *name, const char *reason);
/* Prints the plan, and returns main()'s status. */
int tap_done(void);

#endif
