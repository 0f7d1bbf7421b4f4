#include "program/fix/account.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *why_nothing_was_recycled(const struct tally *counts)
{
    switch (atomic_load(&counts->abstention)) {
    case ABSTAINED_AS_TOLD:
        return "recycling is off";
    case ABSTAINED_SANITIZER:
        return "a sanitizer has to see every free";
    case ABSTAINED_MIXED_ALLOCATOR:
        return "the program's malloc and free are not all from one library";
    case ABSTAINED_STRICT_OVERCOMMIT:
        return "under strict overcommit, kept memory could make another process fail";
    case ABSTAINED_CALL_REFUSED:
        return "the kernel refused a call that the bound on memory needs";
    case DID_NOT_ABSTAIN:
        break;
    }
    const uint64_t filled = counts->heap_blocks + counts->kept_blocks + counts->unkept_blocks;
    if (!counts->fresh_blocks && !counts->resident_blocks)
        return "no block of 64 KiB or more was seen in malloc";
    if (counts->resident_blocks > counts->fresh_blocks)
        return "the program's allocator already reuses most of its large blocks";
    if (counts->sparse_blocks > filled)
        return "most large blocks were hardly written";
    if (counts->heap_blocks > filled / 2)
        return "too little was faulted in again for clearing to pay";
    if (counts->unkept_blocks > counts->kept_blocks)
        return "the headroom or a limit left no room";
    return filled ? "no kept block fitted a later request" : "no large block could be kept";
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

char *account_of(const struct tally *counts, bool recycling)
{
    if (!counts->attendance.loaded)
        return text_copy("did nothing: the program did not load the libraries, so it is probably "
                         "static, set-user-ID, or built for another libc");
    char *text = NULL;
    if (counts->recycled_blocks)
        text_add(&text, "", "recycled %s in %" PRIu64 " block%s",
                 text_size((double)counts->recycled_bytes).text, counts->recycled_blocks,
                 plural(counts->recycled_blocks));
    else
        text_add(&text, "", "recycled nothing, as %s",
                 recycling ? why_nothing_was_recycled(counts) : "recycling is off");
    if (counts->huge_blocks)
        text_add(&text, "; ", "gave huge pages to %" PRIu64 " new block%s", counts->huge_blocks,
                 plural(counts->huge_blocks));
    if (counts->prepared_outputs)
        text_add(&text, "; ", "prefaulted %" PRIu64 " BLAS output%s", counts->prepared_outputs,
                 plural(counts->prepared_outputs));
    else
        text_add(&text, "; ", "prefaulted nothing, as %s",
                 counts->large_outputs ? "no BLAS output called for it"
                                       : "no large BLAS call was seen");
    return text;
}
