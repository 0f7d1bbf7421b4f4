#include "inside/runtime/runtime.h"

#include <time.h>

/* Among hundreds of busy threads, a holder can be without a CPU for a second or two. */
enum { WAIT_NS = 250000000, IDLE_WAITS_MOST = 20 };

static bool wait_a_little(struct timed_lock *lock)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += WAIT_NS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    return pthread_mutex_timedlock(&lock->mutex, &deadline) == 0;
}

/* Waits are counted, and not timed, since the whole process may be stopped meanwhile. */
bool timed_lock_take(struct timed_lock *lock)
{
    if (pthread_mutex_trylock(&lock->mutex) == 0)
        return true;
    for (unsigned idle_waits = 0; idle_waits < IDLE_WAITS_MOST;) {
        const unsigned turns = lock->turns;
        if (wait_a_little(lock))
            return true;
        idle_waits = lock->turns == turns ? idle_waits + 1 : 0;
    }
    return false;
}

void timed_lock_release(struct timed_lock *lock)
{
    atomic_store_explicit(&lock->turns, lock->turns + 1, memory_order_relaxed);
    pthread_mutex_unlock(&lock->mutex);
}
