/* Warnings travel in a result's `warnings` array, each with a code that scripts can rely on. */
#ifndef GEMMFAULT_ENGINE_WARNING_H
#define GEMMFAULT_ENGINE_WARNING_H

#include <jansson.h>

enum warning {
    WARNING_NO_HUGE_PAGES,
    WARNING_OVERSUBSCRIBED,
    WARNING_THREADS_CAPPED,
    WARNING_BIMODAL,
    WARNING_CONTENTS_DESTROYED,
    WARNING_MANY_COMPARISONS,
    WARNING_INCOMPLETE,
    WARNING_STOPPED_EARLY,
    WARNING_MIXED_TRIALS,
    WARNING_UNLIKE_ROWS,
    WARNING_CUT_LINE,
    WARNING_SINGLE_RUN,
    WARNING_MIXED_SIDE,
    WARNING_LOWERS_SECURITY,
    WARNING_NO_CALLS,
    WARNING_CONCURRENT_CALLS,
    WARNING_SHAPES_OVERFLOW,
    WARNING_UNKNOWN_WIDTH,
    WARNING_LIBRARY_TABLE,
    WARNING_UNOBSERVED,
    WARNING_SITES_INCOMPLETE,
    WARNING_MORE_MEMORY,
    WARNING_PROGRAM_FAILED,
    WARNING_UNDER_FIX,
    WARNING_COUNT,
};

const char *warning_code(enum warning warning);
/*
 * Rows with the same message share an entry. Past a few messages of one code, a last entry takes
 * the remaining rows. `row` may be NULL.
 */
void warn(json_t *result, enum warning warning, const json_t *row, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
