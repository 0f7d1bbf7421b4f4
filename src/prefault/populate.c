#include "prefault/prefault.h"

#include "sys/bare/advice.h"

#include <errno.h>

int populate_pages(char *start, char *end)
{
    char *first = align_down(start, page_size());
    if (madvise(first, (size_t)(end - first), MADV_POPULATE_WRITE) == 0)
        return 0;
    const int refusal = errno;
    /* An empty range is refused only by a kernel that does not know the advice. */
    return refusal == EINVAL && madvise(first, 0, MADV_POPULATE_WRITE) != 0 ? ENOSYS : refusal;
}

static int populate(const struct region *region, size_t threads)
{
    (void)threads;
    int refusal = 0;
    for (struct run run = {0}; !refusal && region_next_run(region, &run);)
        refusal = populate_pages(run.start, run.end);
    return refusal;
}

const struct prefault prefault_populate = {
    .name = "populate", .keeps_contents = true, .apply = populate};
