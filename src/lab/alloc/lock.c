#include "lab/alloc/lock.h"

#include "base/bare/clock.h"

#include <string.h>

static const struct lock_kind *const kinds[] = {&lock_pthread, &lock_nospin, &lock_opportunistic,
                                                &lock_aggressive, NULL};
static _Thread_local int64_t waited_ns;

const char *lock_name(size_t index)
{
    return kinds[index] ? kinds[index]->name : NULL;
}

const struct lock_kind *lock_find(const char *name)
{
    const struct lock_kind *const *at = kinds;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at ? *at : &lock_pthread;
}

void lock_acquire(const struct locking *locking, struct lock *lock)
{
    if (!locking->timed) {
        locking->kind->acquire(lock, locking->spins);
    } else if (!locking->kind->attempt(lock)) {
        const int64_t start = clock_ns();
        locking->kind->acquire(lock, locking->spins);
        waited_ns += clock_ns() - start;
    }
}

void lock_release(const struct locking *locking, struct lock *lock)
{
    locking->kind->release(lock);
}

int64_t lock_waited_ns(void)
{
    return waited_ns;
}
