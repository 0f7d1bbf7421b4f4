#include "prefault/prefault.h"

void touch_pages(char *start, const char *end)
{
    /*
     * One atomic read-modify-write: a load and a store would fault twice, and could lose another
     * thread's write. The zero is hidden from the compiler, which may turn an OR of 0 into a
     * load; a compare-and-swap would not write on every processor.
     */
    static const volatile char zero = 0;
    const size_t page = page_size();
    for (char *at = start; at < end; at = align_down(at, page) + page)
        __atomic_fetch_or(at, zero, __ATOMIC_RELAXED);
}

static int touch(const struct region *region, size_t threads)
{
    (void)threads;
    for (struct run run = {0}; region_next_run(region, &run);)
        touch_pages(run.start, run.end);
    return 0;
}

const struct prefault prefault_touch = {.name = "touch", .keeps_contents = true, .apply = touch};
