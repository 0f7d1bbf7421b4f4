/*
 * Values as people type them, for options and for variables. Letter case and white space between
 * the parts do not count. This allocates nothing and ignores the locale, so a preloaded library can
 * use it.
 */
#ifndef GEMMFAULT_BASE_BARE_QUANTITY_H
#define GEMMFAULT_BASE_BARE_QUANTITY_H

#include <stdbool.h>

enum quantity {
    QUANTITY_NUMBER,  /* 0.5, 1e-3 */
    QUANTITY_COUNT,   /* 1024, 1K, 1e6; a whole number */
    QUANTITY_BYTES,   /* 4096, 64K, 2Gi, 1.5GB; rounded up */
    QUANTITY_PERCENT, /* 25, 25% */
    QUANTITY_SECONDS, /* 30, 500ms, 2min, 1h30m, 1:30:00 */
};

/* NaN for anything else, and for a whole number such as 1.000, which may mean a thousand. */
double quantity_read(const char *text, enum quantity kind);
/* Whether digits are in groups of three, with that mark between them. */
bool quantity_is_grouped(const char *text, char mark);
/* "yes" or "no" for any word that means one of them, and otherwise the word itself. */
const char *quantity_answer(const char *word);

#endif
