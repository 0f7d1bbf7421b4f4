/* Jobs whose faults are easy to miss or to misname. The argument names one. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

static char *blocks[4000];
static atomic_bool is_done;

static char *filled(void *start, size_t size)
{
    if (!start || start == MAP_FAILED)
        exit(9);
    return memset(start, 1, size);
}

static void refault(int rounds, unsigned pause_us)
{
    for (int i = 0; i < rounds; i++) {
        free(filled(malloc(40 * MIB), 40 * MIB)); /* site: request */
        usleep(pause_us);
    }
}

/* Two workers, whose parent ignores them or has ended. This process only waits for a pipe. */
static void leave_workers(bool as_orphans)
{
    int ends[2];
    if (pipe(ends) != 0)
        exit(9);
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < 2; i++) {
        if (fork() != 0)
            continue;
        if (as_orphans && fork() != 0)
            _exit(0);
        prctl(PR_SET_NAME, "worker");
        refault(10, 0);
        usleep(as_orphans ? 0 : 1000000);
        _exit(0);
    }
    close(ends[1]);
    if (read(ends[0], ends, 1) != 0)
        exit(9);
}

/* Most are too brief for any tick. */
static void fork_for_each_request(void)
{
    signal(SIGCHLD, SIG_IGN);
    for (int i = 0; i < 40; i++) {
        if (fork() == 0)
            _exit(!filled(malloc(10 * MIB), 10 * MIB));
        wait(NULL);
    }
}

static void serve(void)
{
    for (size_t i = 0; i < 10; i++)
        blocks[i] = filled(malloc(40 * MIB), 40 * MIB); /* site: model */
    /* A look at the last of those needs a later allocation. */
    usleep(1000000);
    refault(10, 200000);
}

static void *help(void *unused)
{
    refault(15, 0);
    is_done = true;
    return unused;
}

static void compute_beside_a_helper(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, help, NULL) != 0)
        exit(9);
    while (!is_done)
        continue;
    pthread_join(thread, NULL);
}

static void build_and_drop(void)
{
    for (int round = 0; round < 40; round++) {
        for (size_t i = 0; i < 4000; i++)
            blocks[i] = filled(malloc(2500), 2500); /* site: object */
        for (size_t i = 0; i < 4000; i++)
            free(blocks[i]);
    }
}

/* A small block that stays keeps each hole from joining the next. */
static void leave_holes(void)
{
    free(filled(malloc(10 * MIB), 1));
    for (size_t i = 0; i < 60; i++) {
        char *aligned = filled(memalign(64, 9 * MIB), 9 * MIB);
        for (size_t j = 0; j < 7; j++)
            blocks[7 * i + j] = filled(malloc(j < 6 ? 24 + 16 * j : 200), 24);
        free(aligned);
    }
}

static void touch_only_headers(void)
{
    for (int round = 0; round < 30; round++) {
        for (size_t i = 0; i < 900; i++)
            blocks[i] = filled(malloc(1000000), 10);
        for (size_t i = 0; i < 900; i++)
            free(blocks[i]);
    }
}

static void fill_now_and_then(void)
{
    for (int round = 0; round < 60; round++)
        free(filled(malloc(40 * MIB), round % 10 ? 2 * MIB : 40 * MIB));
}

static void add_to_new_blocks(void)
{
    for (int round = 0; round < 6; round++) {
        volatile char *block = malloc(40 * MIB);
        for (size_t at = 0; block && at < 40 * MIB; at += 4096)
            block[at] = (char)(block[at] + 1); // NOLINT(clang-analyzer-*): the read is the test.
        free((void *)block);
    }
}

/* As jemalloc does: it purges one extent, and takes the next memory from another. */
static void purge_in_turn(void)
{
    for (size_t i = 0; i < 10; i++)
        blocks[i] =
            mmap(NULL, 40 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < 10; i++)
        madvise(filled(blocks[i], 40 * MIB), 40 * MIB, MADV_DONTNEED);
}

static void read_a_file(const char *path)
{
    const int file = open(path, O_RDONLY);
    const size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    volatile char *start = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0); /* site: file */
    if (start == MAP_FAILED || madvise((void *)start, bytes, MADV_RANDOM) != 0 ||
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) != 0)
        exit(9);
    for (size_t at = 0; at < bytes; at += 4096)
        (void)start[at];
}

static void *refault_later(void *unused)
{
    usleep(50000);
    refault(5, 0);
    return unused;
}

static void leave_a_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, refault_later, NULL) != 0)
        exit(9);
    pthread_exit(NULL);
}

int main(int count, char **words)
{
#define IS(name) (count > 1 && strcmp(words[1], name) == 0)
    /* So that a fault is a page on any system. */
    prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    if (IS("orphans") || IS("ignored"))
        leave_workers(IS("orphans"));
    else if (IS("forks"))
        fork_for_each_request();
    else if (IS("server"))
        serve();
    else if (IS("endless"))
        refault(3000, 20000);
    else if (IS("helper"))
        compute_beside_a_helper();
    else if (IS("last-thread"))
        leave_a_thread();
    else if (IS("objects"))
        build_and_drop();
    else if (IS("holes"))
        leave_holes();
    else if (IS("unwritten"))
        add_to_new_blocks();
    else if (IS("headers"))
        touch_only_headers();
    else if (IS("seldom"))
        fill_now_and_then();
    else if (IS("purges"))
        purge_in_turn();
    else if (IS("file") && count > 2)
        read_a_file(words[2]);
    else
        refault(count > 1 ? (int)strtol(words[1], NULL, 10) : 1, 0);
    return 0;
}
