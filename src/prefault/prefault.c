#include "prefault/prefault.h"

#include "sys/bare/mapping.h"

#include <errno.h>
#include <string.h>

static int clear(const struct region *region, size_t threads)
{
    (void)threads;
    if (region->stride == region->line_bytes)
        memset(region->base, 0, region_extent(region));
    else
        for (size_t line = 0; line < region->lines; line++)
            memset(region->base + line * region->stride, 0, region->line_bytes);
    return 0;
}

const struct prefault prefault_memset = {.name = "memset", .apply = clear};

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
    for (struct page_run run = {0}; region_next_run(region, &run);)
        touch_pages(run.start, run.end);
    return 0;
}

const struct prefault prefault_touch = {.name = "touch", .keeps_contents = true, .apply = touch};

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
    for (struct page_run run = {0}; !refusal && region_next_run(region, &run);)
        refusal = populate_pages(run.start, run.end);
    return refusal;
}

const struct prefault prefault_populate = {
    .name = "populate", .keeps_contents = true, .apply = populate};

static const struct prefault none = {.name = "none", .keeps_contents = true};

static const struct prefault *const prefaults[] = {
    &none,
    &prefault_memset,
    &prefault_touch,
    &prefault_populate,
    &prefault_parallel,
    &prefault_guarded,
    NULL,
};

const char *prefault_name(size_t index)
{
    return prefaults[index] ? prefaults[index]->name : NULL;
}

const struct prefault *prefault_find(const char *name)
{
    const struct prefault *const *at = prefaults;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}
