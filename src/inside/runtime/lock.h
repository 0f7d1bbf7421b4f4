/*
 * A lock for code inside a program, where its holder may never come back: a signal handler can stop
 * it, or jump away from it. A thread waits as long as others get their turns, and no longer.
 */
#ifndef GEMMFAULT_INSIDE_RUNTIME_LOCK_H
#define GEMMFAULT_INSIDE_RUNTIME_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct lock {
    pthread_mutex_t mutex;
    atomic_uint turns;
};

#define LOCK_INITIALIZER                                                                           \
    {                                                                                              \
        .mutex = PTHREAD_MUTEX_INITIALIZER                                                         \
    }

/* False if one holder has had it for seconds. */
bool lock_take(struct lock *lock);
void lock_release(struct lock *lock);

#endif
