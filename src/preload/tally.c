#include "preload/tally.h"

#include "preload/shared.h"

#include <stdlib.h>

struct tally *tally;

void tally_attach(void)
{
    const char *path = getenv(TALLY_VARIABLE);
    tally = path ? shared_attach(path, sizeof *tally, TALLY_MAGIC) : NULL;
}
