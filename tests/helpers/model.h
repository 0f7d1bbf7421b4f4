/*
 * Seeded random use of the malloc family from several threads, with forks. Blocks pass between the
 * threads, and each is checked against what was written in it.
 */
#ifndef GEMMFAULT_TESTS_HELPERS_MODEL_H
#define GEMMFAULT_TESTS_HELPERS_MODEL_H

#include "../../src/base/bare/random.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct family {
    void *(*allocate)(size_t size, size_t alignment, bool zeroed, uint64_t choice);
    void *(*resize)(void *start, size_t size);
    void (*release)(void *start);
    size_t (*usable_size)(void *start);
};

enum { MODEL_THREADS = 6, MODEL_SLOTS = 24, MODEL_STRIDE = 1021 };

static struct model_slot {
    pthread_mutex_t lock;
    unsigned char *start;
    size_t size, step; /* Every step-th byte holds the mark, and so does the last. */
    unsigned char mark;
} model_slots[MODEL_SLOTS];
static const struct family *model_family;
static size_t model_steps;
static atomic_int model_faults;

static void model_expect(bool holds, const char *what)
{
    if (!holds && !model_faults++)
        fprintf(stderr, "# %s\n", what);
}

static bool model_holds(const unsigned char *start, size_t size, size_t step, unsigned char mark)
{
    for (size_t i = 0; i < size; i += step)
        if (start[i] != mark)
            return false;
    return true;
}

static void model_write(struct model_slot *slot, size_t size, uint64_t *seed)
{
    model_expect(model_family->usable_size(slot->start) >= size, "the usable size is too small");
    slot->size = size;
    slot->step = random_below(seed, 12) ? MODEL_STRIDE : 64 * MODEL_STRIDE;
    slot->mark = (unsigned char)(1 + random_below(seed, 255));
    for (size_t i = 0; i < size; i += slot->step)
        slot->start[i] = slot->mark;
    /* All that is usable may be used. */
    slot->start[model_family->usable_size(slot->start) - 1] = slot->start[size - 1] = slot->mark;
}

/*
 * Sizes that repeat, sizes near those, any size, and a few that are mapped whatever has happened.
 */
static size_t model_size(uint64_t *seed)
{
    const size_t scale = (size_t)1 << (14 + random_below(seed, 9));
    const uint64_t kind = random_below(seed, 100);
    return kind < 1    ? (size_t)33 << 20
           : kind < 60 ? scale
           : kind < 80 ? scale + random_below(seed, scale / 8)
                       : 1 + random_below(seed, scale);
}

static void model_step(struct model_slot *slot, uint64_t *seed)
{
    const size_t size = model_size(seed);
    const uint64_t action = random_below(seed, 8);
    if (slot->start)
        model_expect(model_holds(slot->start, slot->size, slot->step, slot->mark) &&
                         slot->start[slot->size - 1] == slot->mark,
                     "a block in use has changed");
    errno = EDOM;
    if (action < 2) {
        slot->start = model_family->resize(slot->start, size);
        model_expect(slot->start && model_holds(slot->start, size < slot->size ? size : slot->size,
                                                slot->step, slot->mark),
                     "realloc has lost contents");
    } else {
        const size_t alignment = action == 2 ? (size_t)64 << 6 * random_below(seed, 2) : 0;
        const bool zeroed = action == 3 || action == 4;
        model_family->release(slot->start);
        slot->start = model_family->allocate(size, alignment, zeroed, random_next(seed));
        model_expect(slot->start && (uintptr_t)slot->start % (alignment ? alignment : 8) == 0,
                     "a block is misaligned");
        model_expect(!zeroed || (slot->start && model_holds(slot->start, size, MODEL_STRIDE, 0) &&
                                 !slot->start[size - 1]),
                     "calloc has given more than zeroes");
    }
    model_expect(errno == EDOM, "errno has changed");
    if (slot->start)
        model_write(slot, size, seed);
}

static void model_fork(uint64_t *seed)
{
    const pid_t child = fork();
    if (child == 0) {
        struct model_slot own = {0};
        alarm(20);
        for (int i = 0; i < 20; i++)
            model_step(&own, seed);
        _exit(model_faults != 0);
    }
    int status = 1;
    model_expect(child > 0 && waitpid(child, &status, 0) == child && status == 0,
                 "a forked child has failed");
}

static void *model_thread(void *argument)
{
    uint64_t *seed = argument;
    for (size_t step = 1; step <= model_steps && !model_faults; step++) {
        struct model_slot *slot = &model_slots[random_below(seed, MODEL_SLOTS)];
        pthread_mutex_lock(&slot->lock);
        model_step(slot, seed);
        pthread_mutex_unlock(&slot->lock);
        if (random_below(seed, 600) == 0)
            model_fork(seed);
    }
    return NULL;
}

/* Returns whether all was as it should be. */
static bool model_run(const struct family *family, uint64_t seed, size_t steps)
{
    model_family = family;
    model_steps = steps;
    for (size_t i = 0; i < MODEL_SLOTS; i++)
        pthread_mutex_init(&model_slots[i].lock, NULL);
    pthread_t threads[MODEL_THREADS];
    uint64_t seeds[MODEL_THREADS];
    for (size_t i = 0; i < MODEL_THREADS; i++) {
        seeds[i] = random_next(&seed);
        pthread_create(&threads[i], NULL, model_thread, &seeds[i]);
    }
    for (size_t i = 0; i < MODEL_THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < MODEL_SLOTS; i++) {
        family->release(model_slots[i].start);
        pthread_mutex_destroy(&model_slots[i].lock);
        model_slots[i] = (struct model_slot){0};
    }
    return !model_faults;
}

#endif
