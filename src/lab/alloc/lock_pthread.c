#include "lab/alloc/lock.h"

static void init(struct lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
}

static bool attempt(struct lock *lock)
{
    return pthread_mutex_trylock(&lock->mutex) == 0;
}

static void acquire(struct lock *lock, size_t spins)
{
    (void)spins;
    pthread_mutex_lock(&lock->mutex);
}

static void release(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}

const struct lock_kind lock_pthread = {"pthread", init, attempt, acquire, release};
