#include "program/trace/cost.h"

#include "base/text.h"
#include "inside/shared/thresholds.h"

/* How far the price of a fault in a program can be from the measured one, by docs/figures.md. */
#define PRICE_LOW 0.85
#define PRICE_HIGH 1.15
/* And how far where processes contend or memory is cold, which shows as system time. */
#define PRICE_MOST 2.0

/* A rank is taken to be pinned to its node. */
bool run_is_on_one_node(const struct traced_run *run)
{
    return !(run->numa_nodes > 1) || run->rank >= 0;
}

bool run_has_huge_pages(const struct traced_run *run)
{
    return text_among(run->thp_enabled, "always madvise") &&
           8 * run->thp_bytes <= HEADROOM_BYTES_LEAST && run_is_on_one_node(run);
}

static void add_bytes(struct interval *saving, double bytes, struct cure_prices prices,
                      struct interval cure)
{
    const double dearest = fmin(PRICE_MOST, fmax(PRICE_HIGH, prices.room)) * prices.fault;
    saving->middle += bytes * fmax(0, prices.fault - cure.middle);
    saving->low += bytes * fmax(0, PRICE_LOW * prices.fault - cure.high);
    saving->high += bytes * fmax(0, dearest - cure.low);
}

static bool gets_huge_pages(const struct stack_cost *stack)
{
    const struct stack_sample *sample = stack->sample;
    return stack_is(stack, "small") ||
           (stack->faulted_bytes >= FILLED_SHARE_WHOLE * stack->blocks * sample->bytes_min &&
            (!stack_is(stack, "mmap") || sample->bytes_max >= HUGE_MAPPING_BYTES));
}

void saving_add(struct run_cost *cost, struct stack_cost *stack, double curable, double later,
                struct cure_prices prices)
{
    /* Beyond the caches, clearing takes about as long as the kernel does for a huge page. */
    const double cached = fmin(prices.small / REUSED_PER_REFAULTED, prices.huge);
    const bool is_vast = 2 * stack->sample->bytes_max >= UNCACHED_BYTES_LEAST;
    const double halfway = (cached + prices.huge) / 2;
    const struct interval clearing = is_vast ? (struct interval){halfway, cached, prices.huge}
                                             : (struct interval){cached, cached / 2, halfway};
    /* From outside, nothing tells whether fix could keep the memory. */
    if (cost->run->watched) {
        cost->saving.high +=
            stack->refaulted_bytes * fmax(0, PRICE_HIGH * prices.fault - clearing.low);
        return;
    }
    stack->saving_seconds = curable * fmax(0, prices.fault - clearing.middle);
    cost->recycling_seconds += stack->saving_seconds;
    cost->curable_seconds += curable * prices.fault;
    add_bytes(&cost->saving, curable, prices, clearing);
    /* They are slow to get where a host takes memory back, and then fix does without. */
    if (run_has_huge_pages(cost->run) && gets_huge_pages(stack))
        add_bytes(
            &cost->saving, later * (1 - stack->huge_share), prices,
            (struct interval){2 * prices.huge, prices.huge,
                              cost->run->free_page_reporting ? (double)INFINITY : 3 * prices.huge});
}
