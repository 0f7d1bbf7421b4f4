/* The trace command's end of the two ledgers. */
#ifndef GEMMFAULT_PROGRAM_RECORD_LISTENER_H
#define GEMMFAULT_PROGRAM_RECORD_LISTENER_H

#include "base/error.h"
#include "inside/shared/call_ledger.h"
#include "inside/shared/site_ledger.h"

#include <jansson.h>

/* It lasts as long as the process. */
struct listener {
    struct ledger *ledger;
    struct site_ledger *sites;
};

/* Makes them, and adds the variables that have a child write to them. */
bool listener_open(struct listener *listener, uint64_t measured_bytes, json_t *variables,
                   struct error *error);
/* Why something may be missing from the ledgers, or NULL. The caller frees it. */
char *listener_unobserved(const struct listener *listener);

#endif
