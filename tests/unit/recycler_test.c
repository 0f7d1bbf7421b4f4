/* The recycler itself, called directly, so that a sanitizer can watch it. */
#include "../helpers/model.h"
#include "../tap.h"
#include "preload/tally.h"
#include "recycle/live.h"
#include "recycle/recycler.h"
#include "recycle/shelf.h"

#include <stdlib.h>

static void *allocate(size_t size, size_t alignment, bool zeroed, uint64_t choice)
{
    if (choice % 16 == 0)
        recycler_note_growth(choice % (64 << 20), choice & 16 ? GROWTH_SMALL : GROWTH_MAPPING);
    if (choice % 256 == 1)
        recycler_make_way();
    return recycler_allocate(size < LARGE_BYTES ? LARGE_BYTES : size, alignment, zeroed);
}

/* What the recycler never hears of. */
static void release_mostly(void *start)
{
    static atomic_uint turn;
    (turn++ % 5 ? recycler_free : free)(start);
}

int main(void)
{
    static struct tally counts;
    tally = &counts;
    next.free(NULL);
    recycler_start(ALLOCATOR_OF_LIBC);
    const struct family family = {allocate, recycler_resize, recycler_free};
    tap_check(model_run(&family, 1, 700),
              "seeded use from six threads, with forks, keeps every block's contents");
    tap_check(counts.recycled_blocks > 100, "...and blocks were recycled: %zu",
              (size_t)counts.recycled_blocks);
    tap_check(live_bytes() == 0 && live_slack_bytes() == 0,
              "once all is freed, nothing counts as in use");
    recycler_release_all();
    tap_check(shelf_is_empty() && !shelf_resident_bytes() && !shelf_firm_bytes(),
              "once all is released, nothing counts as kept");

    const struct family bypassed = {allocate, recycler_resize, release_mostly};
    tap_check(model_run(&bypassed, 2, 400), "the same when every fifth free bypasses the recycler");
    recycler_release_all();
    return tap_done();
}
