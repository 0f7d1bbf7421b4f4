/* What the commands do with a profile, as measure.h has it for a plan. */
#ifndef GEMMFAULT_CMD_PROFILES_H
#define GEMMFAULT_CMD_PROFILES_H

#include "cmd/destination.h"
#include "program/trace/period.h"

/* Makes a new plan, or adds a trace to a profile, which it makes if there is none. The caller frees
 * that in any case. */
bool saved_file_read(const char *path, struct plan **plan, struct profile **profile,
                     struct error *error);

/* Whether --from, --to and --region make a period, and one of that profile, if it has runs. */
bool profiles_have_period(const struct invocation *call, const struct profile *profile,
                          struct error *error);
/* Opens the destination, and the file of --save or else sets NULL. */
bool profiles_open(const struct invocation *call, FILE *standard, struct destination *to,
                   struct profile_file **file, struct error *error);
/* Concludes, and lays that out on an empty page. */
void profiles_present(const struct profile *profile, struct period period, struct page *page);
/* The same, and delivers the page. Returns an exit status. */
int profiles_deliver(const struct invocation *call, struct destination *to,
                     struct profile *profile);

/* compare_traces.c: Returns an exit status. */
#define FLOOR_MIB_DEFAULT 16
int traces_compare(const struct invocation *call, struct profile *before, struct profile *after);

#endif
