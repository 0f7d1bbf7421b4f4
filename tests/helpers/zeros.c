/*
 * zeros SEED: seeded calls of the malloc family, from threads that take turns, and from forked
 * children. For each large block, or large gain of a block, it prints 0 if that was all zeros, and
 * else x. The calls are the same in every run, whatever the allocator answers.
 */
#include "../../src/base/bare/random.h"

#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, SLOTS = 24, TURNS = 90, LARGE = 64 << 10, PADDING = 32 };

static struct slot {
    char *start;
    size_t size;
} slots[SLOTS];
static uint64_t seed;
static size_t turn;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t next_turn = PTHREAD_COND_INITIALIZER;

static size_t below(size_t limit)
{
    return random_below(&seed, limit);
}

static void judge(const char *start, size_t size)
{
    if (size < LARGE)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-core.*): to read what was never written is the test. */
    const bool zero = !*start && memcmp(start, start + 1, size - 1) == 0;
    if (write(STDOUT_FILENO, zero ? "0\n" : "x\n", 2) != 2)
        exit(9);
}

static size_t any_size(void)
{
    const size_t scale = (size_t)1 << (13 + below(9));
    return below(40) == 0 ? ((size_t)33 + below(3)) << 20 : scale + (below(2) ? below(scale) : 0);
}

static void refill(struct slot *slot, size_t size, size_t way)
{
    const size_t kept = way == 0 && slot->start ? slot->size + PADDING : 0;
    if (way != 0)
        free(slot->start);
    char *start = way == 0   ? realloc(slot->start, size)
                  : way == 1 ? calloc(1, size)
                  : way == 2 ? memalign((size_t)64 << 3 * below(3), size)
                             : malloc(size);
    if (!start)
        exit(9);
    if (size > kept)
        judge(start + kept, size - kept);
    const size_t use = below(8);
    memset(start, 1, use == 0 ? 100 : use == 1 ? size / 3 : size);
    *slot = (struct slot){start, size};
}

/* All blocks go, and blocks of the same few sizes come back, which is what makes a heap refault. */
static void rounds(void)
{
    const size_t size = any_size() % (2 << 20) + LARGE;
    const size_t way = 1 + below(5);
    for (size_t round = 0; round < 3; round++) {
        for (size_t i = 0; i < SLOTS; i++) {
            free(slots[i].start);
            slots[i] = (struct slot){0};
        }
        for (size_t i = 0; i < SLOTS; i++)
            refill(&slots[i], size + i % 3 * 5000, way);
    }
}

static void steps(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = &slots[below(SLOTS)];
        const size_t size = any_size();
        refill(slot, size, below(6));
    }
}

static void take_turn(void)
{
    const size_t action = below(12);
    if (action < 2) {
        rounds();
    } else if (action == 2) {
        for (size_t i = 0; i < 8; i++)
            refill(slots, 100000, 3);
    } else if (action == 3 && fork() == 0) {
        steps(12);
        _exit(0);
    }
    while (wait(NULL) > 0)
        continue;
    steps(8);
}

static void *play(void *place)
{
    pthread_mutex_lock(&lock);
    while (turn < TURNS) {
        if (turn / 5 % THREADS == *(const size_t *)place) {
            take_turn();
            turn++;
            pthread_cond_broadcast(&next_turn);
        } else {
            pthread_cond_wait(&next_turn, &lock);
        }
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(int count, char **words)
{
    static size_t places[THREADS] = {0, 1, 2};
    seed = count > 1 ? strtoull(words[1], NULL, 10) : 0;
    pthread_t threads[THREADS];
    for (size_t i = 1; i < THREADS; i++)
        pthread_create(&threads[i], NULL, play, &places[i]);
    play(&places[0]);
    for (size_t i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
