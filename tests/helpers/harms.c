/*
 * Programs that a recycler could harm. The arguments name one, and it prints what must be the same
 * as in the plain run, or its peak in MiB. Build it with -fno-builtin.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "status.h"

#define MIB ((size_t)1 << 20)

static const char *kind = "";
static char *volatile held; /* A block that is never freed. */

static bool is(const char *name)
{
    return strcmp(kind, name) == 0;
}

static char *written(char *start, size_t size)
{
    if (!start)
        exit(9);
    return memset(start, 1, size);
}

static char *dense(size_t size)
{
    return written(malloc(size), size);
}

static void rounds_of(size_t size, int rounds)
{
    while (rounds--)
        free(dense(size));
}

static char *scattered(char *start, size_t size)
{
    for (size_t at = 0; start && at < size; at += 2 * MIB)
        start[at] = 1;
    return start;
}

static void peak(void)
{
    if (is("grown")) {
        held = dense(40 * MIB);
        held = scattered(realloc(dense(40 * MIB), 1500 * MIB), 1500 * MIB);
    } else if (is("regrown")) {
        rounds_of(40 * MIB, 4);
        held = scattered(realloc(dense(40 * MIB), 1500 * MIB), 1500 * MIB);
    } else if (is("after-dense")) {
        rounds_of(256 * MIB, 1);
        held = dense(256 * MIB);
        held = scattered(malloc(288 * MIB), 288 * MIB);
    } else if (is("copied")) {
        char *first = dense(100 * MIB);
        rounds_of(200 * MIB, 1);
        free(first);
        for (int i = 0; i < 200; i++)
            free(realloc(written(malloc(100 * MIB), 4096), 200 * MIB));
    } else {
        /* The second block is a recycled one, of which little or nothing is used. */
        rounds_of(150 * MIB, is("unfilled") ? 1 : 4);
        held = scattered(malloc(150 * MIB), is("unfilled") ? 0 : 150 * MIB);
        held = dense(150 * MIB);
    }
    printf("%ld\n", peak_mib());
}

static void print_flags(const char *address)
{
    char line[512];
    bool inside = false;
    FILE *smaps = fopen("/proc/self/smaps", "r");
    while (smaps && fgets(line, sizeof line, smaps)) {
        char *end;
        const uintptr_t start = strtoul(line, &end, 16);
        if (*end == '-')
            inside = start <= (uintptr_t)address && (uintptr_t)address < strtoul(end + 1, NULL, 16);
        else if (inside && strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0)
            fputs(line, stdout);
    }
    if (smaps)
        fclose(smaps);
}

/* As a runtime calls it that looks functions up by name. */
static long call_in_libc(const char *name, void *start, size_t size, int value)
{
    int (*function)(void *, size_t, int);
    memcpy(&function, &(void *){dlsym(dlopen("libc.so.6", RTLD_NOW), name)}, sizeof function);
    return function(start, size, value);
}

static long set(char *part)
{
    static const struct {
        const char *name;
        int value;
    } advices[] = {{"dontfork", MADV_DONTFORK},
                   {"wipeonfork", MADV_WIPEONFORK},
                   {"dontdump", MADV_DONTDUMP},
                   {"nohugepage", MADV_NOHUGEPAGE},
                   {"sequential", MADV_SEQUENTIAL}};
    for (size_t i = 0; i < sizeof advices / sizeof *advices; i++)
        if (is(advices[i].name))
            return madvise(part, MIB, advices[i].value);
    if (is("mlock"))
        return call_in_libc("mlock", part, 32768, 0);
    if (is("mprotect"))
        return call_in_libc("mprotect", part, MIB, PROT_NONE);
    if (is("posix_madvise"))
        return posix_madvise(part, MIB, POSIX_MADV_RANDOM);
    if (is("mbind"))
        return syscall(SYS_mbind, part, MIB, MPOL_BIND, &(unsigned long){1}, 64L, 0L);
    return mmap(part, MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
           part;
}

static char *part_of(char *block)
{
    return block + 8 * MIB - (uintptr_t)block % (uintptr_t)getpagesize();
}

/* What the next block is like, after something was set on a part of one. */
static void setting(void)
{
    rounds_of(40 * MIB, 3);
    char *block = dense(40 * MIB);
    printf("set %ld ", set(part_of(block)));
    free(block);
    printf("locked %ld ", kib_of("/proc/self/status", "VmLck:"));
    block = dense(40 * MIB);
    int policy = 0;
    syscall(SYS_get_mempolicy, &policy, NULL, 0L, part_of(block), (long)MPOL_F_ADDR);
    printf("policy %d ", policy);
    print_flags(part_of(block));
    free(block);
}

/* Prints the MiB that are marked with MADV_FREE as a recycled block is handed out. */
static void marks(void)
{
    rounds_of(64 * MIB, 4);
    held = malloc(64 * MIB);
    printf("%ld\n", kib_of("/proc/self/smaps_rollup", "LazyFree:") / 1024);
}

static volatile sig_atomic_t forks;

static void fork_once(int signal_number)
{
    (void)signal_number;
    const int saved_errno = errno;
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    forks++;
    errno = saved_errno;
}

/* A process with one thread takes no lock in malloc, so the plain run survives this. */
static void fork_in_handler(void)
{
    static void *small[512];
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_once, .sa_flags = SA_RESTART}, NULL);
    for (uint32_t random = 1, round = 0; forks < 150; round++) {
        char *blocks[8];
        for (size_t i = 0; i < 8; i++)
            blocks[i] = dense(300000);
        for (size_t i = 0; i < 8; i++)
            free(blocks[i]);
        if (round == 20)
            setitimer(ITIMER_REAL, &(struct itimerval){{0, 7000}, {0, 7000}}, NULL);
        for (int i = 0; round >= 20 && i < 20000; i++) {
            random = random * 1664525 + 1013904223;
            free(small[random >> 23]);
            small[random >> 23] = malloc(1100 + (random >> 8) % 20000);
        }
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    puts("ok");
}

static void *several_rounds(void *unused)
{
    rounds_of(33 * MIB, 2);
    return unused;
}

static void crowd(void)
{
    pthread_t threads[150];
    for (size_t i = 0; i < 150; i++)
        pthread_create(&threads[i], NULL, several_rounds, NULL);
    for (size_t i = 0; i < 150; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
}

static void *every_path(void *unused)
{
    volatile char in_use[10000];
    in_use[0] = 0;
    for (int round = 0; round < 12; round++) {
        char *blocks[] = {dense(40 * MIB),
                          dense(3 * MIB),
                          dense(3 * MIB),
                          dense(3 * MIB),
                          written(calloc(5, MIB), MIB),
                          written(aligned_alloc(64, MIB), MIB)};
        blocks[0] = realloc(blocks[0], 50 * MIB);
        for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
            free(blocks[i]);
        munmap(mmap(NULL, 90 * MIB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 90 * MIB);
    }
    return in_use[0] ? NULL : unused;
}

/* Build it with -z now, or the loader's own lookups need more than is left. */
static void small_stack(void)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16384);
    if (pthread_create(&thread, &small, every_path, NULL) == 0 && pthread_join(thread, NULL) == 0)
        puts("ok");
}

/* Code pages change their protection, as under a JIT, beside thousands of large blocks. */
static void protections(void)
{
    for (int i = 0; i < 6000; i++)
        held = written(malloc(200000), 1);
    char *code = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 20000; i++) {
        mprotect(code, 1, PROT_READ | PROT_WRITE);
        *code = 1;
        mprotect(code, 1, PROT_READ | PROT_EXEC);
    }
    printf("%ld\n", peak_mib());
}

/* A library that needs nearly all the address space that is left. */
static void load(void)
{
    rounds_of(100 * MIB, 3);
    puts(dlopen(kind, RTLD_NOW) ? "ok" : "not loaded");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"peak", peak},   {"setting", setting},        {"marks", marks},
                 {"crowd", crowd}, {"stack", small_stack},      {"handler", fork_in_handler},
                 {"load", load},   {"protections", protections}};
    kind = count > 2 ? words[2] : "";
    for (size_t i = 0; count > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(words[1], modes[i].name) == 0)
            return modes[i].run(), 0;
    return 2;
}
