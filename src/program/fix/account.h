/* The line with which fix ends: what it recycled and prefaulted, or why it did nothing. */
#ifndef GEMMFAULT_PROGRAM_FIX_ACCOUNT_H
#define GEMMFAULT_PROGRAM_FIX_ACCOUNT_H

#include "inside/shared/segment.h"

#include <stdbool.h>

/* `recycling` tells whether the recycler was asked for. The caller frees the text. */
char *account_of(const struct tally *counts, bool recycling);

#endif
