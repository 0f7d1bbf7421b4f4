/* The locks of the pools: pthread's mutex, or a futex with one of three ways of spinning. */
#ifndef GEMMFAULT_LAB_ALLOC_LOCK_H
#define GEMMFAULT_LAB_ALLOC_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lock {
    union {
        pthread_mutex_t mutex;
        atomic_int word;
    };
};

struct lock_kind {
    const char *name;
    void (*init)(struct lock *lock);
    bool (*attempt)(struct lock *lock);
    void (*acquire)(struct lock *lock, size_t spins);
    void (*release)(struct lock *lock);
};

/* Kept apart from the lock, so that reading it does not touch a contended cache line. */
struct locking {
    const struct lock_kind *kind;
    size_t spins;
    bool timed;
};

extern const struct lock_kind lock_pthread, lock_nospin, lock_opportunistic, lock_aggressive;

/* NULL past the last. */
const char *lock_name(size_t index);
/* pthread's if there is none of that name. */
const struct lock_kind *lock_find(const char *name);

void lock_acquire(const struct locking *locking, struct lock *lock);
void lock_release(const struct locking *locking, struct lock *lock);
/* How long this thread has waited for timed locks. */
int64_t lock_waited_ns(void);
/* Measures how many spins take as long as the futex call that they try to avoid. */
double lock_syscall_in_spins(void);

#endif
