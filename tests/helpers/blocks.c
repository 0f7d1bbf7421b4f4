/*
 * Uses large blocks in the way that its arguments name, and prints one number. It knows nothing of
 * gemmfault. Where it counts faults, huge pages are off, so that those are pages on any system.
 */
#include "model.h"
#include "status.h"

#include <dlfcn.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define MIB ((size_t)1 << 20)

static const char *kind = "";
static size_t rounds;

static bool is(const char *name)
{
    return strcmp(kind, name) == 0;
}

static char *filled(char *start, size_t size)
{
    if (!start)
        exit(9);
    memset(start, 1, size);
    __asm__ volatile("" : : "r"(start) : "memory");
    return start;
}

static void *allocate(size_t size, size_t alignment, bool zeroed, uint64_t choice)
{
    void *start = NULL;
    if (!alignment)
        return zeroed ? calloc(1, size) : malloc(size);
    if (choice % 3 == 0)
        return posix_memalign(&start, alignment, size) == 0 ? start : NULL;
    return choice % 3 == 1
               ? memalign(alignment, size)
               : aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

static void one_round(size_t round)
{
    char *blocks[40] = {0};
    if (is("heap")) {
        for (size_t i = 0; i < 40; i++)
            blocks[i] = filled(malloc(100000 + 9000 * i), 100000 + 9000 * i);
    } else if (is("realloc")) {
        blocks[0] = filled(malloc(1000), 1000);
        blocks[0] = filled(realloc(blocks[0], 34 * MIB), 34 * MIB);
    } else if (is("reused")) {
        blocks[0] = filled(malloc(MIB), MIB);
    } else if (is("zeros")) {
        blocks[0] = memset(filled(malloc(33 * MIB), 1), 0, 33 * MIB);
        __asm__ volatile("" : : "r"(blocks[0]) : "memory");
    } else if (is("churn")) {
        static char *volatile kept;
        blocks[0] = filled(malloc(MIB / 2), MIB / 2);
        kept = filled(malloc(MIB / 2), MIB / 2);
        (void)kept;
    } else if (is("spawning")) {
        free(filled(malloc(3 * MIB), 3 * MIB));
        if (system("true") != 0) // NOLINT(cert-env33-c)
            exit(9);
    } else {
        const size_t size = is("growing")     ? 33 * MIB + round * 65536
                            : is("shrinking") ? 60 * MIB - round * 262144
                            : is("mixed")     ? (64 - round * 7 % 31) * MIB
                                              : 33 * MIB;
        blocks[0] =
            filled(is("valloc") ? valloc(size)
                                : allocate(size, is("aligned") ? 64 : 0, is("calloc"), round),
                   size);
    }
    for (size_t i = 0; i < 40; i++)
        free(blocks[i]);
}

static void *loop(void *unused)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    for (size_t round = 0; round < rounds; round++) {
        if (is("threads"))
            pthread_mutex_lock(&turn);
        one_round(round);
        if (is("threads"))
            pthread_mutex_unlock(&turn);
    }
    return unused;
}

static long loop_faults(void)
{
    pthread_t other;
    struct rusage before; /* It includes the faults of a launcher before its exec. */
    getrusage(RUSAGE_SELF, &before);
    const bool threads =
        (is("threads") || is("at-once")) && pthread_create(&other, NULL, loop, NULL) == 0;
    loop(NULL);
    if (threads)
        pthread_join(other, NULL);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt - before.ru_minflt;
}

/* Leaves that much freed, in blocks that have been wanted again and again. */
static void cycle(size_t count, size_t size)
{
    static char *blocks[4096];
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < count; i++)
            blocks[i] = filled(malloc(size), size);
        for (size_t i = 0; i < count; i++)
            free(blocks[i]);
    }
}

static void tables(void)
{
    static char *kept[30];
    for (size_t round = 0; is("after-dense") && round < 4; round++)
        free(filled(calloc(40, MIB), 40 * MIB));
    for (size_t round = 0; round < 30; round++) {
        volatile char *table = kept[round] = calloc(40, MIB);
        char sum = 0;
        for (size_t i = 0; table && is("read") && i < 40 * MIB; i += 4096)
            sum = (char)(sum + table[i]);
        for (size_t i = 0; table && i < 40 * MIB; i += MIB)
            table[i] = (char)(sum + 1);
        if (round % 2)
            free(kept[round]);
    }
}

/* A dense scratch block, and then one of the same size that is hardly used and never freed. */
static void hoard(size_t size)
{
    static char *kept[40];
    for (size_t round = 0; round < 40; round++) {
        free(filled(allocate(size, 0, is("calloc"), 0), size));
        kept[round] = filled(allocate(size, 0, is("calloc"), 0), 4096);
    }
}

/* The resident MiB of this process while a child runs. */
static long with_child(void)
{
    static char name[] = "true";
    static char *const words[] = {name, NULL};
    pid_t child;
    // NOLINTBEGIN(cert-env33-c, clang-analyzer-*)
    if (is("system") && system(name) != 0)
        return -1;
    if (is("spawn"))
        posix_spawnp(&child, name, NULL, NULL, words, environ);
    if ((is("fork") && fork() == 0) || (is("vfork") && vfork() == 0))
        _exit(execvp(name, words));
    // NOLINTEND(cert-env33-c, clang-analyzer-*)
    wait(NULL);
    return kib_of("/proc/self/status", "VmRSS:") / 1024;
}

/* After 160 MiB of large blocks, as much again in some other way. */
static void move_on(void)
{
    static char zeroes[160 << 20];
    static char *volatile last;
    for (size_t i = 0; is("small") && i < 160 * MIB / 512; i++)
        last = filled(malloc(496), 496);
    if (is("mapping")) {
        char *mapped =
            mmap(NULL, 160 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        filled(mapped == MAP_FAILED ? NULL : mapped, 160 * MIB);
    }
    if (is("remapping")) {
        char *mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mapped = mremap(mapped, 4096, 160 * MIB, MREMAP_MAYMOVE);
        filled(mapped == MAP_FAILED ? NULL : mapped, 160 * MIB);
    }
    if (is("larger"))
        last = filled(malloc(160 * MIB), 160 * MIB);
    if (is("beside")) {
        last = filled(malloc(85 * MIB), 85 * MIB);
        last = filled(malloc(75 * MIB), 75 * MIB);
    }
    if (is("static"))
        filled(zeroes, sizeof zeroes);
    if (is("later")) {
        static char *blocks[3];
        for (size_t i = 0; i < 3; i++)
            blocks[i] = calloc(53, MIB);
        for (size_t i = 0; i < 3; i++)
            filled(blocks[i], 53 * MIB);
    }
}

/* Each block is made before the last one is freed, and filled afterwards. */
static void replace(void)
{
    char *old = NULL;
    for (int round = 0; round < 6; round++) {
        char *block = malloc(100 * MIB);
        free(old);
        old = filled(block, 100 * MIB);
    }
    free(old);
}

static void *nothing(void *unused)
{
    return unused;
}

/* Returns errno, after a small realloc of what was a large aligned block. */
static long regrow(void)
{
    cycle(1, 40 * MIB);
    char *block = realloc(filled(aligned_alloc(2 * MIB, 40 * MIB), 40 * MIB), 10000);
    errno = 0;
    block = realloc(filled(block, 10000), 50000);
    const long error = errno;
    free(filled(block, 50000));
    return error;
}

static long oddity(void)
{
    if (is("regrown"))
        return regrow();
    cycle(1, 40 * MIB);
    volatile size_t too_many = SIZE_MAX / 2;
    void *start = &start;
    if (is("refusals"))
        return !malloc(too_many) && errno == ENOMEM && !calloc(too_many, 4) &&
               !calloc(too_many / 4096, 1) && // NOLINT(clang-analyzer-unix.Malloc)
               posix_memalign(&start, 24, MIB) == EINVAL &&
               posix_memalign(&start, 64, too_many) == ENOMEM && start == &start;
    char *block = filled(malloc(40 * MIB), 40 * MIB);
    const long offset = (long)((uintptr_t)block % 4096);
    if (is("guard"))
        mprotect(block + MIB - offset, 4096, PROT_NONE);
    if (is("dontfork"))
        madvise(block + MIB - offset, 4096, MADV_DONTFORK);
    if (is("bypass")) {
        void (*direct)(void *);
        memcpy(&direct, &(void *){dlsym(RTLD_DEFAULT, "__libc_free")}, sizeof direct);
        direct(block);
    } else {
        free(block); // NOLINT(clang-analyzer-unix.Malloc)
    }
    pthread_t thread;
    pthread_attr_t deep;
    pthread_attr_init(&deep);
    pthread_attr_setstacksize(&deep, 800 * MIB);
    if (is("thread") &&
        (pthread_create(&thread, &deep, nothing, NULL) != 0 || pthread_join(thread, NULL) != 0))
        return -1;
    block = filled(malloc(40 * MIB), 40 * MIB);
    int status = 0;
    if (is("dontfork") && fork() == 0)
        _exit(!filled(block, 40 * MIB));
    wait(&status);
    free(block);
    cycle(2, 40 * MIB);
    return status ? -1 : offset;
}

static void move_to(size_t cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

/* The node of a block that the last CPU fills, after the first has freed one like it. */
static long node_after_moving(void)
{
    move_to(0);
    cycle(1, 33 * MIB);
    move_to((size_t)sysconf(_SC_NPROCESSORS_ONLN) - 1);
    char *block = filled(malloc(33 * MIB), 33 * MIB);
    int node = -1;
    syscall(SYS_get_mempolicy, &node, NULL, 0, block + 16 * MIB, MPOL_F_NODE | MPOL_F_ADDR);
    free(block);
    return node;
}

static long lines_of(const char *file)
{
    long lines = 0;
    FILE *stream = fopen(file, "r");
    for (int byte; stream && (byte = getc(stream)) != EOF;)
        lines += byte == '\n';
    if (stream)
        fclose(stream);
    return lines;
}

static long perform(const char *mode)
{
    static const char rollup[] = "/proc/self/smaps_rollup";
    if (strcmp(mode, "faults") == 0)
        return loop_faults();
    if (strcmp(mode, "space") == 0)
        return loop_faults() < 0 ? -1 : kib_of("/proc/self/status", "VmPeak:") / 1024;
    if (strcmp(mode, "model") == 0)
        return model_run(&(struct family){allocate, realloc, free, malloc_usable_size},
                         strtoull(kind, NULL, 10), rounds);
    if (strcmp(mode, "odd") == 0)
        return oddity();
    if (strcmp(mode, "node") == 0)
        return node_after_moving();
    if (strcmp(mode, "huge") == 0) {
        static char *kept[4];
        for (size_t i = 0; i < 4; i++) {
            kept[i] = valloc(40 * MIB);
            if (is("unwanted"))
                madvise(kept[i], 40 * MIB, MADV_NOHUGEPAGE);
            filled(kept[i], is("start") ? MIB : 40 * MIB);
        }
        return kib_of(rollup, "AnonHugePages:") / 1024;
    }
    if (strcmp(mode, "peak") == 0)
        loop_faults();
    else if (strcmp(mode, "tables") == 0)
        tables();
    else if (strcmp(mode, "hoard") == 0)
        hoard(rounds * MIB);
    else if (strcmp(mode, "replace") == 0)
        replace();
    else
        cycle(rounds, (is("many") ? 320 : 160) * MIB / rounds);
    if (strcmp(mode, "child") == 0)
        return with_child();
    if (strcmp(mode, "mappings") == 0)
        return lines_of("/proc/self/maps");
    if (strcmp(mode, "idle") == 0)
        return (kib_of(rollup, "Anonymous:") - kib_of(rollup, "LazyFree:")) / 1024;
    if (strcmp(mode, "then") == 0)
        move_on();
    return peak_mib();
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    if (strcmp(words[1], "faults") == 0)
        prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    kind = words[2];
    rounds = strtoul(words[3], NULL, 10);
    printf("%ld\n", perform(words[1]));
    return 0;
}
