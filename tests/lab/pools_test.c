/* Every pool under concurrent callers. CI runs this under ThreadSanitizer as well. */
#include "../tap.h"
#include "base/bare/random.h"
#include "base/text.h"
#include "lab/alloc/allocator.h"
#include "sys/bare/region.h"
#include "sys/team.h"

#include <sched.h>
#include <string.h>

enum { THREADS = 40, HELD_MOST = 3, SLOTS = 50, RUNS = 20, TURNS = 20 };

struct crowd {
    struct pool *pool;
    pthread_barrier_t barrier;
    uint64_t seed;
    atomic_size_t faults, turn;
};

static struct pool *open_pool(const char *name, const struct lock_kind *lock)
{
    const struct pool_request request = {.bytes = 256,
                                         .paging = {HUGE_SYSTEM, page_size()},
                                         .locking = {lock, 20, true},
                                         .slots = SLOTS,
                                         .cached_bytes_most = SIZE_MAX};
    return pool_open(allocator_find(name), &request, &(struct error){0});
}

static double counted(struct pool *pool, const char *key)
{
    json_t *sample = json_object();
    if (pool->allocator->count_up)
        pool->allocator->count_up(pool, sample);
    const double count = record_real(sample, key);
    json_decref(sample);
    return count;
}

/* Plain writes, so that a second owner is both a wrong value and a data race. */
static void hold_buffers(void *context, size_t member)
{
    struct crowd *crowd = context;
    struct pool *pool = crowd->pool;
    uint64_t seed = crowd->seed * THREADS + member;
    for (size_t turn = 0; turn < TURNS; turn++) {
        struct buffer buffers[HELD_MOST] = {{.long_lived = member % 4 == 0}};
        const bool all_at_once = turn == TURNS / 2;
        const size_t wanted = all_at_once ? HELD_MOST : 1 + random_below(&seed, HELD_MOST);
        size_t held = 0;
        for (; held < wanted && pool->allocator->take(pool, &buffers[held], &(struct error){0});
             held++)
            *(size_t *)buffers[held].data = member * HELD_MOST + held;
        crowd->faults += held < wanted;
        if (all_at_once)
            pthread_barrier_wait(&crowd->barrier);
        else if (random_below(&seed, 4) == 0)
            sched_yield();
        while (held--) {
            crowd->faults += *(size_t *)buffers[held].data != member * HELD_MOST + held;
            pool->allocator->give(pool, &buffers[held]);
        }
    }
}

static void test_crowd(const char *name)
{
    size_t good = 0;
    for (size_t run = 0; run < RUNS; run++) {
        struct crowd crowd = {.pool = open_pool(name, lock_find(lock_name(run % 4))), .seed = run};
        pthread_barrier_init(&crowd.barrier, NULL, THREADS);
        bool right =
            team_run(THREADS, false, hold_buffers, &crowd, &(struct error){0}) && !crowd.faults;
        const double mapped = counted(crowd.pool, "real_allocs");
        if (text_starts(name, "slots"))
            right = right && counted(crowd.pool, "overflow_areas") == 1 &&
                    mapped >= THREADS * HELD_MOST && mapped <= SLOTS + THREADS * HELD_MOST;
        else if (strcmp(name, "malloc-serial") != 0)
            right = right && mapped == THREADS * HELD_MOST;
        /* The calling thread has not ended, and keeps its own. */
        if (strcmp(name, "tls") == 0)
            right = right && counted(crowd.pool, "real_frees") == (THREADS - 1) * HELD_MOST;
        good += right;
        pthread_barrier_destroy(&crowd.barrier);
        pool_close(crowd.pool);
    }
    tap_check(good == RUNS, "%s: no buffer is owned twice among %d threads, in %zu runs of %d",
              name, THREADS, good, RUNS);
}

static void take_a_turn(void *context, size_t member)
{
    struct crowd *crowd = context;
    for (size_t round = 0; round < 3; round++) {
        while (crowd->turn % 32 != member)
            sched_yield();
        struct buffer buffer = {0};
        if (crowd->pool->allocator->take(crowd->pool, &buffer, &(struct error){0}))
            crowd->pool->allocator->give(crowd->pool, &buffer);
        crowd->turn++;
    }
}

/* In a new thread, whose hint is unset. */
static void fill_table(void *context, size_t member)
{
    static struct buffer buffers[SLOTS + OVERFLOW_SLOTS + 1];
    struct pool *pool = context;
    if (!member)
        return;
    struct error error;
    size_t held = 0;
    buffers[0].long_lived = true;
    for (int pass = 0; pass < 2; pass++) {
        for (held = 0; pool->allocator->take(pool, &buffers[held], &error);)
            held++;
        for (size_t i = 0; i < held; i++)
            pool->allocator->give(pool, &buffers[i]);
    }
    const bool from_top = (uintptr_t)buffers[0].handle > (uintptr_t)buffers[2].handle;
    tap_check(held == SLOTS + OVERFLOW_SLOTS && strstr(error.message, "in use") &&
                  counted(pool, "real_allocs") == (double)held,
              "%s: exhaustion is an error, and each buffer is mapped once", pool->allocator->name);
    tap_check(from_top != text_among(pool->allocator->name, "slots-global slots-locked"),
              "%s: a long-lived buffer comes from the %s", pool->allocator->name,
              from_top ? "top" : "bottom");
}

static void *take_turns(void *crowd)
{
    team_run(32, false, take_a_turn, crowd, &(struct error){0});
    return NULL;
}

static void test_table(const char *name)
{
    /* Led by a new thread too, since this one has a hint from another pool. */
    struct crowd crowd = {.pool = open_pool(name, &lock_pthread)};
    pthread_t leader;
    pthread_create(&leader, NULL, take_turns, &crowd);
    pthread_join(leader, NULL);
    tap_check(crowd.turn == 96 && counted(crowd.pool, "real_allocs") == 1,
              "%s: 32 threads that take turns map one buffer", name);
    team_run(2, false, fill_table, crowd.pool, &(struct error){0});
    pool_close(crowd.pool);
}

struct guarded {
    struct locking locking;
    struct lock lock;
    size_t count;
};

static void count_under_lock(void *context, size_t member)
{
    struct guarded *guarded = context;
    for (size_t i = 0; i < 5000; i++) {
        lock_acquire(&guarded->locking, &guarded->lock);
        const size_t count = guarded->count;
        if (i % 500 == member)
            sched_yield();
        guarded->count = count + 1;
        lock_release(&guarded->locking, &guarded->lock);
    }
}

int main(void)
{
    for (size_t i = 0; lock_name(i); i++) {
        struct guarded guarded = {.locking = {lock_find(lock_name(i)), 50, false}};
        guarded.locking.kind->init(&guarded.lock);
        team_run(8, false, count_under_lock, &guarded, &(struct error){0});
        tap_check(guarded.count == 40000, "the %s lock excludes", lock_name(i));
    }
    for (size_t i = 0; allocator_name(i); i++) {
        const char *name = allocator_name(i);
        if (allocator_find(name)->count_up || strcmp(name, "malloc-serial") == 0)
            test_crowd(name);
        if (text_starts(name, "slots"))
            test_table(name);
    }
    return tap_done();
}
