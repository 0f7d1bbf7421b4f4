/*
 * Where a result goes, in what form, and what it leaves out. It is opened before measuring, so that
 * it can fail early.
 */
#ifndef GEMMFAULT_CMD_DESTINATION_H
#define GEMMFAULT_CMD_DESTINATION_H

#include "cmd/command.h"
#include "engine/plan.h"
#include "output/format.h"
#include "output/page.h"
#include "program/profile/profile.h"
#include "sys/outfile.h"

struct destination {
    const struct format *format;
    FILE *stream;
    struct outfile *file; /* In place of that stream; or NULL. */
    json_t *columns;
    bool columns_chosen, table_chosen;
    bool is_private;
    bool is_measured; /* So it is shown in some other way, if it cannot be as asked. */
    struct view_request request;
    const char *table; /* The key of the array that those columns are of. */
    char *label;       /* Put before each line for people on standard error; or NULL. */
};

/*
 * For a result of `maker`, which may be NULL. `known` is an array of the columns that its rows will
 * have, which this takes over.
 */
bool destination_open(struct destination *to, const struct invocation *call,
                      const struct command *maker, json_t *known, FILE *standard,
                      struct error *error);
/* For Markdown in a file. */
bool destination_open_report(struct destination *to, const char *path, struct error *error);
/* An empty page for `result`, which it takes over. A trace has no experiment. */
struct page destination_page(const struct destination *to, const struct experiment *experiment,
                             json_t *result);
/* Whether the format can hold such a page. It frees the page. */
bool destination_can_show(const struct destination *to, struct page *page, struct error *error);
/* Writes the page and frees it, prints its warnings, and closes. Returns an exit status. */
int destination_deliver(struct destination *to, struct page *page);
/* Closes without writing. */
void destination_abandon(struct destination *to);

/* privacy.c: What a report that is to be posted leaves out. */

/*
 * Before a page is made of it: the hosts, and of a user's program the arguments, the commands
 * around it and what it wrote to standard error. The plan is fit only for showing afterwards.
 */
void privacy_strip_plan(struct plan *plan);
void privacy_strip_profile(struct profile *profile);
/* For a page whose plan is still needed whole. */
void privacy_strip_host(struct page *page);
/* Puts ~ for every home folder. */
void privacy_strip_homes(struct page *page);

#endif
