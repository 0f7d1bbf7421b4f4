/* What a person should do about a diagnosis, best first. */
#ifndef GEMMFAULT_LAB_DIAGNOSE_ADVICE_H
#define GEMMFAULT_LAB_DIAGNOSE_ADVICE_H

#include "lab/diagnose/remedy.h"
#include "lab/diagnose/variant.h"

enum { ADVICE_MOST = 4 };

struct advice {
    enum action action;
    char *summary;
    const struct reading *reading; /* That its speedup is from. It has not run, for nothing. */
    json_t *options;               /* That measure it, or NULL. */
    struct code code;
};

/* `confirmed` is the remedy for fresh outputs, or NULL. Returns how many there are, at least one.
 */
size_t advice_decide(const struct evidence *evidence, const struct remedy *confirmed,
                     struct advice advice[static ADVICE_MOST]);
void advice_free(struct advice *advice);
const char *action_name(enum action action);

#endif
