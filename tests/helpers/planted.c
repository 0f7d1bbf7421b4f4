/* Allocates as its argument says. A comment names each line that a trace should find. */
#include "blas.h"

#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, BLOCK = 40 * MIB, SMALL_BLOCK = 128 << 10 };

static char *volatile kept;

static char *fill(char *block, size_t bytes)
{
    kept = memset(block, 1, bytes);
    __asm__ volatile("" ::: "memory"); /* Or clang drops a fill that only a free follows. */
    return block;
}

static inline __attribute__((always_inline)) char *filled_block(void)
{
    return fill(malloc(BLOCK), BLOCK); /* site: inlined */
}

static void *refault(void *unused)
{
    for (int i = 0; i < 10; i++)
        free(filled_block()); /* site: caller */
    return unused;
}

static void keep(void)
{
    for (int i = 0; i < 5; i++)
        fill(calloc(1, BLOCK), BLOCK); /* site: keep */
}

static char *mapped(size_t bytes)
{
    const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS;
    return kept = mmap(NULL, bytes, PROT_READ | PROT_WRITE, anonymous, -1, 0); /* site: mapped */
}

static void map_halves(void)
{
    for (int i = 0; i < 10; i++) {
        char *start = mapped(BLOCK + 2 * MIB);
        munmap(start, MIB);
        munmap(start + BLOCK + MIB, MIB);
        munmap(fill(start + MIB, BLOCK / 2), BLOCK);
    }
}

static void discard(void)
{
    char *start = mapped(BLOCK);
    for (int i = 0; i < 5; i++)
        madvise(fill(start, BLOCK), BLOCK, MADV_DONTNEED);
}

static void grow(void)
{
    char *block = NULL;
    for (size_t bytes = 0; bytes < (size_t)128 * MIB; bytes += MIB) {
        block = realloc(block, bytes + MIB); /* site: grow */
        fill(block + bytes, MIB);
    }
    free(block);
}

static void shrink(void)
{
    char *block = NULL;
    for (int i = 0; i < 6; i++)
        block = realloc(fill(realloc(block, BLOCK), BLOCK), MIB);
    free(block);
}

static void only_read(void)
{
    for (int i = 0; i < 6; i++) {
        char *table = calloc(1, BLOCK);
        kept = table;
        kept = memchr(kept, 1, BLOCK);
        free(table);
    }
}

static void heap(void)
{
    mallopt(M_MMAP_MAX, 0);
    char *blocks[10];
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 10; i++)
            blocks[i] = fill(malloc(2 * MIB), 2 * MIB); /* site: heap */
        for (int i = 0; i < 10; i++)
            free(blocks[i]);
    }
}

/* Each block is too large for the holes that the others left. */
static void fragments(void)
{
    mallopt(M_MMAP_MAX, 0);
    char *last = NULL;
    for (size_t bytes = 3 * MIB; bytes <= (size_t)48 * MIB; bytes *= 2) {
        char *block = fill(malloc(bytes), bytes); /* site: fragments */
        free(last);
        last = block;
    }
}

static void read_first(void)
{
    volatile char *table = calloc(4, BLOCK);
    for (size_t at = 0; at < (size_t)4 * BLOCK; at += 4096)
        table[at] = (char)(table[at] + 1);
    kept = (char *)table;
}

static void family(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, refault, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        keep();
        _exit(0);
    }
    wait(NULL);
}

static void killed(void)
{
    refault(NULL);
    keep();
    raise(SIGKILL);
}

static void static_array(void)
{
    static char array[400 * MIB];
    fill(array, sizeof array);
}

static void multiply(double *c, int n, double beta)
{
    static const double a[4096] = {1};
    const int m = 2048;
    cblas_dgemm(ROW, PLAIN, PLAIN, n, m, 1, 1, a, 1, a, m, beta, c, m); /* site: call */
}

static void accumulate(void)
{
    for (int i = 0; i < 4; i++)
        multiply((double *)mapped(BLOCK), 2048, 1);
}

static void reuse(void)
{
    double *c = malloc(SMALL_BLOCK); /* site: reused */
    for (int i = 0; i < 2000; i++)
        multiply(c, 8, 0);
    free(c);
}

/* Each path through here is another stack. */
static __attribute__((noinline)) void branch(int depth) // NOLINT(misc-no-recursion)
{
    if (depth) {
        branch(depth - 1);
        branch(depth - 1);
    } else {
        munmap(fill(mapped(SMALL_BLOCK), 1), SMALL_BLOCK);
    }
    kept = NULL;
}

static void flood(void)
{
    branch(18);
    for (int i = 0; i < 3000000; i++)
        free(kept = malloc(SMALL_BLOCK));
    refault(NULL);
}

static void many(void)
{
    for (int i = 0; i < 6000; i++) {
        fill(malloc(SMALL_BLOCK), SMALL_BLOCK / 2); /* site: many */
        usleep(200);
    }
}

static sem_t holding, released;

static int hold(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    sem_post(&holding);
    return sem_wait(&released) + 1;
}

static void *hold_the_loader(void *unused)
{
    dl_iterate_phdr(hold, NULL);
    return unused;
}

/* As when Python code walks the libraries, and waits for a thread that has the GIL. */
static void under_the_loader(void)
{
    pthread_t thread;
    sem_init(&holding, 0, 0);
    sem_init(&released, 0, 0);
    pthread_create(&thread, NULL, hold_the_loader, NULL);
    sem_wait(&holding);
    keep();
    sem_post(&released);
    pthread_join(thread, NULL);
}

/* Its unwind table puts the caller's frame where there is no memory. */
static __attribute__((noinline)) void lie(void)
{
    __asm__ volatile(".cfi_remember_state\n.cfi_def_cfa_offset 0x7000000" ::: "memory");
    kept = malloc(BLOCK); /* site: lie */
    __asm__ volatile(".cfi_restore_state" ::: "memory");
    fill(kept, BLOCK);
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16384);
    pthread_t thread;
    pthread_create(&thread, &attributes, refault, NULL);
    pthread_join(thread, NULL);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*act)(void);
    } acts[] = {{"keep", keep},
                {"halves", map_halves},
                {"discard", discard},
                {"grow", grow},
                {"family", family},
                {"killed", killed},
                {"static", static_array},
                {"accumulate", accumulate},
                {"reuse", reuse},
                {"flood", flood},
                {"shrink", shrink},
                {"only-read", only_read},
                {"heap", heap},
                {"fragments", fragments},
                {"read-first", read_first},
                {"many", many},
                {"loader", under_the_loader},
                {"lie", lie},
                {"small-stack", small_stack}};
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (size_t i = 0; count > 1 && i < sizeof acts / sizeof *acts; i++)
        if (strcmp(words[1], acts[i].name) == 0)
            acts[i].act();
    if (count == 1)
        refault(NULL);
    return puts("done") < 0;
}
