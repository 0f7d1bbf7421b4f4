#include "inside/observer/block.h"

#include "base/bare/clock.h"
#include "base/bare/random.h"
#include "inside/observer/stack.h"
#include "inside/runtime/runtime.h"

enum { RANGES = 4, LOOKS_BETWEEN_CHANGES = 32, GAP_MOST = 1 << 16 };
enum { FREE_NS = 8000000, NS_BETWEEN_CHANGES = 50000000, ONE_PART_IN = 100 };

static struct range {
    _Atomic uint32_t gap; /* On average, between the blocks that are looked at. */
    int64_t spent_ns, first_ns;
    int64_t recent_ns, since_ns, recent_looks, recent_weight;
} ranges[RANGES];

static THREAD_LOCAL struct {
    uint64_t seed;
    uint32_t passed[RANGES], due[RANGES];
} turn;

static atomic_bool has_stopped;

void pace_stop_sampling(void)
{
    has_stopped = true;
}

static size_t range_of(size_t bytes)
{
    size_t range = 0;
    for (size_t top = 8 * LARGE_BYTES; bytes >= top && range < RANGES - 1; top *= 8)
        range++;
    return range;
}

uint32_t pace_weight(size_t bytes)
{
    if (has_stopped || ledger->sees_all)
        return 1;
    const size_t range = range_of(bytes);
    const uint32_t weight = ++turn.passed[range];
    if (weight < turn.due[range])
        return 0;
    /* At random, or a loop could always have the same one of its blocks looked at. */
    const uint32_t gap = atomic_load_explicit(&ranges[range].gap, memory_order_relaxed);
    turn.due[range] = gap > 1 ? 1 + (uint32_t)random_below(&turn.seed, 2 * (size_t)gap - 1) : 1;
    turn.passed[range] = 0;
    return weight;
}

void pace_note_look(size_t bytes, uint32_t weight, int64_t start_ns)
{
    if (has_stopped || ledger->sees_all)
        return;
    struct range *range = &ranges[range_of(bytes)];
    const int64_t now = clock_ns();
    /* What takes longer is a thread that lost its CPU, or a library met for the first time. */
    const int64_t most = 100000 + (int64_t)(bytes / 256);
    const int64_t spent = now - start_ns < most ? now - start_ns : most;
    if (!range->first_ns)
        range->first_ns = range->since_ns = start_ns;
    range->spent_ns += spent;
    range->recent_ns += spent;
    range->recent_weight += weight;
    const int64_t elapsed = now - range->since_ns + 1;
    if (++range->recent_looks < LOOKS_BETWEEN_CHANGES && elapsed < NS_BETWEEN_CHANGES)
        return;
    /* Not the present gap, since the blocks that are freed now were chosen under an earlier one. */
    const int64_t gap = range->recent_weight / range->recent_looks;
    const int64_t wanted = gap * range->recent_ns * ONE_PART_IN / elapsed + 1;
    const bool has_credit = range->spent_ns < FREE_NS + (now - range->first_ns) / ONE_PART_IN;
    range->gap = has_credit ? 1 : (uint32_t)(wanted < GAP_MOST ? wanted : GAP_MOST);
    if (range->gap > 1)
        ledger->sampled = true;
    range->recent_ns = range->recent_looks = range->recent_weight = 0;
    range->since_ns = now;
}
