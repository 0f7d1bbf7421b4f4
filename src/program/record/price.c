#include "program/record/record.h"

#include "base/bare/clock.h"
#include "base/heap.h"
#include "child/supervisor.h"
#include "engine/statistics.h"
#include "prefault/prefault.h"
#include "sys/bare/mapping.h"
#include "sys/cpus.h"
#include "sys/paging.h"
#include "sys/team.h"

#include <sched.h>
#include <string.h>

enum { SMALL_PASSES = 5, HUGE_PASSES = 2, YIELDS = 200, HUGE_PAGE_MOST = 32 << 20 };

/* Not the time of day: other ranks may still run, and a wait for the CPU is no part of a price. */
static double cpu_seconds(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static double seconds_to_write(char *start, size_t bytes)
{
    const double begun = cpu_seconds();
    memset(start, 1, bytes);
    __asm__ volatile("" : : "r"(start) : "memory");
    return cpu_seconds() - begun;
}

/* A small page is still in the cache when the program writes it, which makes up for a part. */
static double seconds_to_fault(const struct paging *paging, char *start, size_t bytes)
{
    if (paging->huge == HUGE_NO) {
        const double fresh = seconds_to_write(start, bytes);
        return fresh - seconds_to_write(start, bytes);
    }
    const double begun = cpu_seconds();
    for (size_t at = 0; at < bytes; at += paging->unit)
        touch_pages(start + at, start + at + 1);
    const double seconds = cpu_seconds() - begun;
    return region_huge_share(&(struct region){.base = start, .lines = 1, .line_bytes = bytes}) > 0.9
               ? seconds
               : (double)NAN;
}

static double price_of_a_pass(const struct paging *paging, size_t bytes)
{
    struct error unused;
    char *start = pages_map(paging, bytes, &unused);
    if (!start)
        return NAN;
    const double seconds = seconds_to_fault(paging, start, bytes);
    const double unmapping = cpu_seconds();
    pages_unmap(paging, start, bytes);
    return (seconds + cpu_seconds() - unmapping) * 0x1p30 / (double)bytes;
}

void price_small_pages(struct traced_run *run, double run_seconds)
{
    const size_t bytes =
        round_up((size_t)fmin(0x1p22, fmax(0x1p19, run_seconds * 0x1p20)), page_size());
    double passes[SMALL_PASSES];
    size_t count = 0;
    for (size_t i = 0; i < SMALL_PASSES; i++)
        if ((passes[count] = price_of_a_pass(&(struct paging){HUGE_NO, page_size()}, bytes)) > 0)
            count++;
    run->small_seconds_per_gib = median(passes, count);
}

/* Clearing is far quicker in the cache, which real arrays outgrow. The first pass may be cold. */
void price_huge_pages(struct traced_run *run, double run_seconds)
{
    const size_t huge = huge_page_size();
    double price = NAN;
    for (size_t i = 0; huge && huge <= HUGE_PAGE_MOST && i < HUGE_PASSES; i++)
        price = fmin(price,
                     price_of_a_pass(
                         &(struct paging){HUGE_YES, huge},
                         round_up((size_t)fmin(0x1p27, fmax(0x1p24, run_seconds * 0x1p24)), huge)));
    run->huge_seconds_per_gib = price;
}

enum { READERS = 2, READ_BYTES = 4 << 20, READ_PASSES = 3 };

struct reading_team {
    volatile char *start;
    bool reads;
    double seconds[READERS];
};

static void fault_own_part(void *context, size_t member)
{
    struct reading_team *team = context;
    volatile char *part = team->start + member * READ_BYTES;
    /* A thread's CPU time may leave out the interrupts that it serves. */
    const int64_t begun = clock_ns();
    for (size_t at = 0; at < READ_BYTES; at += page_size())
        part[at] = (char)(team->reads ? part[at] + 1 : 1);
    team->seconds[member] = seconds_since(begun);
}

static double seconds_for_team(bool reads)
{
    const struct paging paging = {HUGE_NO, page_size()};
    const size_t bytes = (size_t)READERS * READ_BYTES;
    struct error unused;
    char *start = pages_map(&paging, bytes, &unused);
    struct reading_team team = {.start = start, .reads = reads};
    const bool ran = start && team_run(READERS, true, fault_own_part, &team, &unused);
    pages_unmap(&paging, start, bytes);
    return ran ? fmax(team.seconds[0], team.seconds[1]) * 0x1p30 / (double)bytes : (double)NAN;
}

/* Each write replaces the zero page, and interrupts the other thread, which a guest finds dear. */
void price_reads(struct traced_run *run)
{
    double passes[READ_PASSES];
    size_t count = 0;
    for (size_t i = 0; i < READ_PASSES && cpus_usable() >= READERS; i++)
        if ((passes[count] = seconds_for_team(true) - seconds_for_team(false)) > 0)
            count++;
    run->read_first_seconds_per_gib = median(passes, count);
}

double price_of_yield(void)
{
    const int64_t begun = clock_ns();
    for (size_t i = 0; i < YIELDS && seconds_since(begun) < 1e-3; i++)
        sched_yield();
    /* More than this is another process's turn, and no system time of ours. */
    return fmin(2e-6, seconds_since(begun) / YIELDS);
}

static double faults_of_nothing(const json_t *variables)
{
    const struct child child = {"true", (char *[]){(char[]){"true"}, NULL}, variables};
    const struct terms terms = {.input = -1, .output = -1, .timeout = 5, .memory_cap = NAN};
    struct ending ending;
    return supervise(&child, &terms, &ending, &(struct error){0}) ? (double)ending.usage.ru_minflt
                                                                  : (double)NAN;
}

double price_of_preloading(const json_t *variables)
{
    return faults_of_nothing(variables) - faults_of_nothing(NULL);
}
