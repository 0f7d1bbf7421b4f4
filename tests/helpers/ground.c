/*
 * Uses a heap, or mappings of its own, in the way that its argument names, and prints one number.
 * It knows nothing of gemmfault.
 */
#include "status.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define MIB ((size_t)1 << 20)

enum { OBJECTS = 4000, OBJECT_BYTES = 2000, COLLAPSE = 25 };

static char *blocks[OBJECTS];
static long zero_objects;

static char *filled(void *start, size_t size)
{
    if (!start || start == MAP_FAILED)
        exit(9);
    return memset(start, 1, size);
}

static long faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static long huge_mib(void)
{
    return kib_of("/proc/self/smaps_rollup", "AnonHugePages:") / 1024;
}

static void free_all(size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(blocks[i]);
}

static void *build_and_drop(void *unused)
{
    static const char zeros[OBJECT_BYTES];
    for (int round = 0; round < 50; round++) {
        for (size_t i = 0; i < OBJECTS; i++) {
            char *object = malloc(OBJECT_BYTES);
            /* NOLINTNEXTLINE(clang-analyzer-*): to read what was never written is the test. */
            zero_objects += object && memcmp(object, zeros, OBJECT_BYTES) == 0;
            blocks[i] = filled(object, OBJECT_BYTES);
        }
        free_all(OBJECTS);
    }
    return unused;
}

/* A thread's heap holds two of these. */
static void *overflow(void *unused)
{
    for (int round = 0; round < 70; round++) {
        for (size_t i = 0; i < 4; i++)
            blocks[i] = filled(malloc(24 * MIB), 24 * MIB);
        free_all(4);
    }
    return unused;
}

/* Counts how often a scratch block was cleared, which the plain run never does. */
static void *overflow_and_reuse(void *unused)
{
    overflow(NULL);
    for (int round = 0; round < 1000; round++) {
        char *scratch = malloc(MIB / 4);
        zero_objects += scratch && !scratch[5000]; // NOLINT(clang-analyzer-*)
        free(filled(scratch, 30000));
    }
    return unused;
}

/* Without huge pages, so that faults are pages on any system. */
static long faults_of(void *(*work)(void *), bool in_thread)
{
    prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    const long before = faults();
    pthread_t thread;
    if (!in_thread)
        work(NULL);
    else if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0)
        exit(9);
    return faults() - before;
}

static atomic_bool has_grown;

/* Each new peak has every heap trimmed, while the first thread is cutting small blocks. */
static void *grow_in_steps(void *unused)
{
    for (int step = 0; step < 60; step++)
        blocks[1] = filled(malloc(4 * MIB), 4 * MIB);
    has_grown = true;
    return unused;
}

static long faults_after_a_busy_time(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, grow_in_steps, NULL) != 0)
        exit(9);
    for (size_t count = 0; !has_grown && count < 4000000; count++)
        blocks[0] = filled(malloc(24), 24);
    pthread_join(thread, NULL);
    return faults_of(build_and_drop, false);
}

/* A small block that stays keeps each hole from joining the next. */
static long leave_holes(void)
{
    free(filled(malloc(2 * MIB), 1));
    for (size_t i = 0; i < 400; i++) {
        char *aligned = filled(memalign(64, MIB), MIB);
        blocks[i] = filled(malloc(3000), 3000);
        for (int j = 0; j < 8; j++)
            blocks[OBJECTS - 1] = filled(malloc(24), 24);
        free(aligned);
    }
    return peak_mib();
}

static long protect_and_reuse(void)
{
    build_and_drop(NULL);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < 100; i++)
            blocks[i] = filled(malloc(100000), 100000);
        char *page = blocks[50] + 50000;
        if (mprotect(page - (uintptr_t)page % 4096, 4096, PROT_READ) != 0)
            return -1;
        free_all(100);
    }
    return 1;
}

static long resident_after_objects(void)
{
    build_and_drop(NULL);
    return kib_of("/proc/self/status", "RssAnon:") / 1024;
}

static long keep_arrays(size_t written)
{
    const long before = faults();
    for (size_t i = 0; i < OBJECTS; i++)
        blocks[i] = filled(malloc(80000), written);
    return faults() - before;
}

static char *map(size_t size, int flags)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

static long keep_mappings(size_t count, size_t written, int flags, int advice)
{
    long before = 0;
    for (size_t i = 0; i < count; i++) {
        before = i == 1 ? faults() : before;
        blocks[i] = map(8 * MIB, flags);
        if (advice)
            madvise(blocks[i], 8 * MIB, advice);
        filled(blocks[i], written);
    }
    return faults() - before;
}

static long move_a_mapping(void)
{
    keep_mappings(2, 8 * MIB, 0, 0);
    const long huge = huge_mib();
    const char *moved = mremap(blocks[1], 8 * MIB, 64 * MIB, MREMAP_MAYMOVE);
    return moved != MAP_FAILED && moved[8 * MIB - 1] == 1 && !moved[8 * MIB] ? huge : -1;
}

static long perform(const char *mode)
{
#define IS(name) (strcmp(mode, name) == 0)
    if (IS("objects") || IS("objects-in-thread"))
        return faults_of(build_and_drop, !IS("objects"));
    if (IS("successors"))
        return faults_of(overflow, true);
    if (IS("scratch"))
        return faults_of(overflow_and_reuse, true) ? zero_objects : -1;
    if (IS("asked")) {
        for (int round = 0; round < 3; round++)
            free(filled(malloc(40 * MIB), 40 * MIB));
        build_and_drop(NULL);
        malloc_trim(0);
        return kib_of("/proc/self/status", "RssAnon:") / 1024;
    }
    if (IS("busy"))
        return faults_after_a_busy_time();
    if (IS("seldom")) {
        for (int round = 0; round < 100; round++)
            free(filled(malloc(40 * MIB), round % 10 ? 2 * MIB : 40 * MIB));
        return 0;
    }
    if (IS("holes"))
        return leave_holes();
    if (IS("protected"))
        return protect_and_reuse();
    if (IS("trimming"))
        mallopt(M_TRIM_THRESHOLD, 65536);
    if (IS("trimming") || IS("left"))
        return resident_after_objects();
    if (IS("arrays"))
        return keep_arrays(80000);
    if (IS("mapped"))
        return keep_mappings(20, 8 * MIB, 0, 0);
    if (IS("moved"))
        return move_a_mapping();
    if (IS("zeros"))
        return build_and_drop(NULL) ? -1 : zero_objects;
    if (IS("sparse-arrays"))
        keep_arrays(100);
    else
        keep_mappings(10, IS("sparse-mappings") ? MIB / 4 : 8 * MIB, IS("stacks") ? MAP_STACK : 0,
                      IS("unwanted") ? MADV_NOHUGEPAGE : 0);
    return huge_mib();
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    if (strcmp(words[1], "collapse") == 0)
        return madvise(NULL, 0, COLLAPSE) != 0;
    printf("%ld\n", perform(words[1]));
    return 0;
}
