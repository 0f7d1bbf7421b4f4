#include "trace/price.h"

#include "alloc/pages.h"
#include "base/clock.h"
#include "base/heap.h"
#include "engine/statistics.h"
#include "prefault/prefault.h"
#include "sys/mapping.h"

#include <sched.h>
#include <string.h>

enum { SMALL_PASSES = 5, HUGE_PASSES = 2, YIELDS = 200, HUGE_PAGE_MOST = 32 << 20 };

static double seconds_to_write(char *start, size_t bytes)
{
    const int64_t begun = clock_ns();
    memset(start, 1, bytes);
    __asm__ volatile("" : : "r"(start) : "memory");
    return seconds_since(begun);
}

/* A small page is still in the cache when the program writes it, which makes up for a part. */
static double seconds_to_fault(const struct paging *paging, char *start, size_t bytes)
{
    if (paging->huge == HUGE_NO) {
        const double fresh = seconds_to_write(start, bytes);
        return fresh - seconds_to_write(start, bytes);
    }
    const int64_t begun = clock_ns();
    for (size_t at = 0; at < bytes; at += paging->unit)
        touch_pages(start + at, start + at + 1);
    const double seconds = seconds_since(begun);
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
    const int64_t unmapping = clock_ns();
    pages_unmap(paging, start, bytes);
    return (seconds + seconds_since(unmapping)) * 0x1p30 / (double)bytes;
}

static double small_price(double run_seconds)
{
    const size_t bytes =
        round_up((size_t)fmin(0x1p22, fmax(0x1p19, run_seconds * 0x1p20)), page_size());
    double passes[SMALL_PASSES];
    size_t count = 0;
    for (size_t i = 0; i < SMALL_PASSES; i++)
        if ((passes[count] = price_of_a_pass(&(struct paging){HUGE_NO, page_size()}, bytes)) > 0)
            count++;
    return median(passes, count);
}

/* Clearing is far quicker within the cache, which real arrays outgrow. The first pass may be cold.
 */
static double huge_price(double run_seconds)
{
    const size_t huge = huge_page_size();
    double price = NAN;
    for (size_t i = 0; huge && huge <= HUGE_PAGE_MOST && i < HUGE_PASSES; i++)
        price = fmin(price,
                     price_of_a_pass(
                         &(struct paging){HUGE_YES, huge},
                         round_up((size_t)fmin(0x1p27, fmax(0x1p24, run_seconds * 0x1p26)), huge)));
    return price;
}

struct prices prices_measure(double run_seconds, bool with_huge_pages)
{
    const int64_t begun = clock_ns();
    for (size_t i = 0; i < YIELDS && seconds_since(begun) < 1e-3; i++)
        sched_yield();
    /* More than this is another process's turn, and no system time of ours. */
    const double yield = fmin(2e-6, seconds_since(begun) / YIELDS);
    return (struct prices){.small = small_price(run_seconds),
                           .huge = with_huge_pages ? huge_price(run_seconds) : (double)NAN,
                           .yield = yield};
}
