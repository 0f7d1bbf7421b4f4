#include "lab/ipi/ipi.h"

#include "prefault/prefault.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From linux/membarrier.h. The command that registers for one is the next bit up. */
enum {
    GLOBAL_EXPEDITED = 1 << 1,
    PRIVATE_EXPEDITED = 1 << 3,
    PRIVATE_EXPEDITED_RSEQ = 1 << 7,
    FLAG_CPU = 1
};

static int outcome(long result)
{
    return result < 0 ? errno : 0;
}

static int barrier(int command, int flags, size_t cpu)
{
    return outcome(syscall(SYS_membarrier, command, flags, (int)cpu));
}

static int enrol_private(void)
{
    return barrier(PRIVATE_EXPEDITED << 1, 0, 0);
}

static int enrol_single(void)
{
    return barrier(PRIVATE_EXPEDITED_RSEQ << 1, 0, 0);
}

static int enrol_both(void)
{
    const int refusal = enrol_private();
    return refusal ? refusal : enrol_single();
}

static int enrol_global(void)
{
    return barrier(GLOBAL_EXPEDITED << 1, 0, 0);
}

static int multicast(const struct ipi_targets *targets, size_t index)
{
    (void)targets;
    (void)index;
    return barrier(PRIVATE_EXPEDITED, 0, 0);
}

static int one_by_one(const struct ipi_targets *targets, size_t index)
{
    (void)index;
    int refusal = 0;
    for (size_t i = 0; !refusal && i < targets->cpu_count; i++)
        refusal = barrier(PRIVATE_EXPEDITED_RSEQ, FLAG_CPU, targets->cpus[i]);
    return refusal;
}

static int adaptive(const struct ipi_targets *targets, size_t index)
{
    return (targets->busy <= targets->threshold ? one_by_one : multicast)(targets, index);
}

static int global(const struct ipi_targets *targets, size_t index)
{
    (void)targets;
    (void)index;
    return barrier(GLOBAL_EXPEDITED, 0, 0);
}

static atomic_size_t answers;

size_t ipi_answers(void)
{
    return answers;
}

static void answer(int number)
{
    (void)number;
    answers++;
}

static int enrol_signal(void)
{
    return outcome(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = answer}, NULL));
}

static int signal_all(const struct ipi_targets *targets, size_t index)
{
    (void)index;
    const size_t all_answered = answers + targets->thread_count;
    for (size_t i = 0; i < targets->thread_count; i++) {
        const int refusal = pthread_kill(targets->threads[i], SIGUSR1);
        if (refusal)
            return refusal;
    }
    while (answers < all_answered)
        if (targets->crowded)
            sched_yield();
    return 0;
}

static int map_anew(const struct ipi_targets *targets)
{
    const size_t bytes = IPI_BATCH * page_size();
    if (mmap(targets->pages, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) == MAP_FAILED)
        return errno;
    madvise(targets->pages, bytes, MADV_NOHUGEPAGE); /* Fails only where there are no huge pages. */
    return 0;
}

static int map_written(const struct ipi_targets *targets)
{
    const int refusal = map_anew(targets);
    if (!refusal)
        touch_pages(targets->pages, targets->pages + IPI_BATCH * page_size());
    return refusal;
}

/* Reading maps the shared zero page, which the write then has to replace. */
static int map_read(const struct ipi_targets *targets)
{
    const int refusal = map_anew(targets);
    for (size_t i = 0; !refusal && i < IPI_BATCH; i++)
        (void)((volatile char *)targets->pages)[i * page_size()];
    return refusal;
}

static char *touched(const struct ipi_targets *targets, size_t index)
{
    char *page = targets->pages + index * page_size();
    *(volatile char *)page = 1;
    return page;
}

static int protect(const struct ipi_targets *targets, size_t index)
{
    return outcome(mprotect(touched(targets, index), page_size(), PROT_READ));
}

static int unmap(const struct ipi_targets *targets, size_t index)
{
    return outcome(munmap(touched(targets, index), page_size()));
}

static int discard(const struct ipi_targets *targets, size_t index)
{
    return outcome(madvise(touched(targets, index), page_size(), MADV_DONTNEED));
}

static int copy_on_write(const struct ipi_targets *targets, size_t index)
{
    touched(targets, index);
    return 0;
}

static int empty_call(const struct ipi_targets *targets, size_t index)
{
    (void)targets;
    (void)index;
    return outcome(syscall(SYS_getppid));
}

static const struct ipi_method methods[] = {
    {.name = "membarrier", .enrol = enrol_private, .operate = multicast},
    {.name = "single", .enrol = enrol_single, .operate = one_by_one},
    {.name = "adaptive", .enrol = enrol_both, .operate = adaptive},
    {.name = "global", .enrol = enrol_global, .operate = global},
    {.name = "signal", .enrol = enrol_signal, .operate = signal_all},
    {.name = "mprotect", .prepare = map_written, .operate = protect},
    {.name = "munmap", .prepare = map_written, .operate = unmap},
    {.name = "dontneed", .prepare = map_written, .operate = discard},
    {.name = "cow", .prepare = map_read, .operate = copy_on_write},
    {.name = "syscall", .operate = empty_call},
    {0},
};

const char *ipi_method_name(size_t index)
{
    return methods[index].name;
}

const struct ipi_method *ipi_method_find(const char *name)
{
    const struct ipi_method *method = methods;
    while (method->name && strcmp(method->name, name) != 0)
        method++;
    return method->name ? method : NULL;
}
