#include "inside/shared/tally.h"
#include "inside/runtime/segment.h"

struct tally *tally;

void tally_attach(void)
{
    tally = shared_attach(TALLY_VARIABLE, sizeof *tally, TALLY_MAGIC);
}
