#include "lab/alloc/lock.h"

#include "base/bare/clock.h"

#include <math.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* pthread's mutex. */

static void init_mutex(struct lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}

static bool attempt_mutex(struct lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0;
}

static void acquire_mutex(struct lock *lock, size_t spins)
{
    (void)spins;
    pthread_mutex_lock(&lock->mutex);
}

static void release_mutex(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

const struct lock_kind lock_pthread = {"pthread", init_mutex, attempt_mutex, acquire_mutex,
                                       release_mutex};

/* One futex lock. Its three kinds differ only in when they stop spinning and sleep. */

enum { FREE, HELD, AWAITED };
enum { FUTEX_WAIT_PRIVATE = 128, FUTEX_WAKE_PRIVATE = 129 }; /* musl has no header for them. */

static void init(struct lock *lock)
{
    atomic_init(&lock->word, FREE);
}

static bool attempt(struct lock *lock)
{
    int expected = FREE;
    return atomic_compare_exchange_strong_explicit(&lock->word, &expected, HELD,
                                                   memory_order_acquire, memory_order_relaxed);
}

static bool spin(struct lock *lock, size_t spins, bool despite_waiters)
{
    for (size_t i = 0; i < spins; i++) {
        const int state = atomic_load_explicit(&lock->word, memory_order_relaxed);
        if (state == FREE && attempt(lock))
            return true;
        if (state == AWAITED && !despite_waiters)
            return false;
#if defined __x86_64__
        __builtin_ia32_pause();
#elif defined __aarch64__
        __asm__ volatile("yield");
#endif
    }
    return false;
}

static void sleep_until_held(struct lock *lock)
{
    while (atomic_exchange_explicit(&lock->word, AWAITED, memory_order_acquire) != FREE)
        syscall(SYS_futex, &lock->word, FUTEX_WAIT_PRIVATE, AWAITED, NULL);
}

static void acquire_opportunistically(struct lock *lock, size_t spins)
{
    if (!attempt(lock) && !spin(lock, spins, false))
        sleep_until_held(lock);
}

static void acquire_aggressively(struct lock *lock, size_t spins)
{
    if (!attempt(lock) && !spin(lock, spins, true))
        sleep_until_held(lock);
}

static void acquire_without_spinning(struct lock *lock, size_t spins)
{
    (void)spins;
    acquire_aggressively(lock, 0);
}

static void release(struct lock *lock)
{
    if (atomic_exchange_explicit(&lock->word, FREE, memory_order_release) == AWAITED)
        syscall(SYS_futex, &lock->word, FUTEX_WAKE_PRIVATE, 1);
}

double lock_syscall_in_spins(void)
{
    enum { CALLS = 200, SPINS = 5000 };
    struct lock held = {.word = HELD};
    double call_ns = INFINITY;
    double spin_ns = INFINITY;
    /* The least of a few batches, since interruptions only ever add time. */
    for (int batch = 0; batch < 5; batch++) {
        const int64_t start = clock_ns();
        for (int i = 0; i < CALLS; i++)
            syscall(SYS_futex, &held.word, FUTEX_WAIT_PRIVATE, AWAITED, NULL);
        const int64_t between = clock_ns();
        spin(&held, SPINS, true);
        spin_ns = fmin(spin_ns, (double)(clock_ns() - between) / SPINS);
        call_ns = fmin(call_ns, (double)(between - start) / CALLS);
    }
    return call_ns / spin_ns;
}

const struct lock_kind lock_nospin = {"nospin", init, attempt, acquire_without_spinning, release};
const struct lock_kind lock_opportunistic = {"opportunistic", init, attempt,
                                             acquire_opportunistically, release};
const struct lock_kind lock_aggressive = {"aggressive", init, attempt, acquire_aggressively,
                                          release};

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
