/*
 * Every file that gemmfault writes. Opening one refuses what can be refused, and changes nothing.
 * The first write puts all its text under the name, or leaves the name as it was. Each later one
 * adds all its text, or none. Links are followed, and a device, a pipe or "-" is only added to.
 */
#ifndef GEMMFAULT_SYS_OUTFILE_H
#define GEMMFAULT_SYS_OUTFILE_H

#include "base/error.h"

#include <stdio.h>
#include <sys/types.h>

/* What becomes of a file that has the name already. It is locked against other runs. */
enum outfile_mode {
    OUTFILE_NEW, /* It is refused, with STATUS_USAGE. */
    OUTFILE_REPLACE,
    OUTFILE_EXTEND, /* There must be one. */
};

struct outfile;

/* NULL with the reason. */
struct outfile *outfile_open(const char *name, enum outfile_mode mode, struct error *error);
/* Whether writing under `name` would change the file `other`, which need not exist yet. */
bool outfile_would_change(const char *name, const char *other);
/* A new stream on a file that is to be extended, or NULL with errno. */
FILE *outfile_contents(const struct outfile *out);
/* Has the next write begin there, in place of the rest. */
void outfile_rewind_to(struct outfile *out, off_t place);
bool outfile_is_stream(const struct outfile *out);
/* Has the next write replace all that was written, as a first one would. */
void outfile_start_over(struct outfile *out);
bool outfile_write(struct outfile *out, const char *text, size_t length, struct error *error);
/* Accepts NULL. It also fails if the name was taken meanwhile, and the text has gone beside it. */
bool outfile_close(struct outfile *out, struct error *error);

#endif
