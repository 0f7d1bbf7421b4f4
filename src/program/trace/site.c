#include "program/trace/tracing.h"

#include "base/record.h"
#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

/* Of a site's cost: a smaller part says nothing about the site. */
#define SHARE_LEAST 0.1

static void add_id(json_t *ids, size_t id)
{
    size_t place = 0;
    while (value_real(json_array_get(ids, place)) < (double)id)
        place++;
    if (id && value_real(json_array_get(ids, place)) != (double)id)
        json_array_insert_new(ids, place, json_integer((json_int_t)id));
}

static void add_call(struct site *site, const struct origin *origin, const struct stack_cost *stack)
{
    size_t place = 0;
    while (place < site->call_count && strcmp(site->calls[place].origin.call, origin->call) != 0)
        place++;
    if (place == site->call_count)
        APPEND(site, call, (struct site_call){.origin = *origin, .costliest = stack});
    struct site_call *call = &site->calls[place];
    call->blocks += stack->blocks;
    call->faulted_bytes += stack->faulted_bytes;
    call->refaulted_bytes += stack->refaulted_bytes;
    call->seconds += stack->seconds;
    if (stack->seconds > call->costliest->seconds) {
        call->origin = *origin;
        call->costliest = stack;
    }
}

static void add_stack(struct site *site, const struct stack_cost *stack)
{
    if (stack->seconds > site->costliest->seconds)
        site->costliest = stack;
    site->blocks += stack->blocks;
    site->bytes_min = fmin(site->bytes_min, stack->sample->bytes_min);
    site->bytes_max = fmax(site->bytes_max, stack->sample->bytes_max);
    site->faulted_bytes += stack->faulted_bytes;
    site->refaulted_bytes += stack->refaulted_bytes;
    site->huge_bytes += stack->faulted_bytes * stack->huge_share;
    site->seconds += stack->seconds;
    site->refault_seconds += stack->refault_seconds;
}

struct known_origin {
    const char *callee; /* Of the sample that it was found for. */
    struct origin origin;
};

/* The first is by the ids of stacks. The second is by those of frames, for start-up and the rest.
 */
struct site_index {
    struct known_origin *origins;
    size_t *sites; /* From 1. */
};

/* Ranks have much the same stacks. */
static const struct origin *origin_in(const struct site_index *index,
                                      const struct stack_cost *stack)
{
    struct known_origin *known = &index->origins[stack->sample->stack->id - 1];
    if (known->callee != stack->sample->callee)
        *known = (struct known_origin){stack->sample->callee, origin_of(stack->sample)};
    return &known->origin;
}

/* NULL if it cost nothing. Valid until the next call. */
static struct site *site_of(struct tracing *tracing, const struct site_index *index,
                            const struct stack_cost *stack)
{
    if (stack_is(stack, "call") || !(stack->seconds > 0))
        return NULL;
    const struct frame *frame = origin_in(index, stack)->frame;
    size_t *place = &index->sites[2 * (frame ? frame->id : 0) + stack->is_startup];
    if (!*place) {
        APPEND(tracing, site,
               (struct site){.frame = frame,
                             .costliest = stack,
                             .row_ids = json_array(),
                             .bytes_min = NAN,
                             .bytes_max = NAN});
        *place = tracing->site_count;
    }
    return &tracing->sites[*place - 1];
}

static void add_stacks(struct tracing *tracing, const struct site_index *index,
                       const struct run_cost *cost)
{
    for (const struct stack_cost *stack = cost->stacks; stack < cost->stacks + cost->count;
         stack++) {
        struct site *site = site_of(tracing, index, stack);
        if (site) {
            add_stack(site, stack);
            add_call(site, origin_in(index, stack), stack);
        }
    }
}

/* What can be told only once each site's costliest stack is known. */
static void add_shares(struct tracing *tracing, const struct site_index *index,
                       const struct run_cost *cost)
{
    bool *is_output = heap_array(cost->count, sizeof *is_output);
    for (size_t i = 0; cost->count && i < cost->run->link_count; i++) {
        const struct shape_link *link = &cost->run->links[i];
        const struct site *site = site_of(tracing, index, &cost->stacks[link->sample]);
        if (site)
            add_id(site->row_ids, tracing->calls.row_ids[link->shape->id]);
        is_output[link->sample] = true;
    }
    for (size_t i = 0; i < cost->count; i++) {
        const struct stack_cost *stack = &cost->stacks[i];
        struct site *site = site_of(tracing, index, stack);
        if (!site)
            continue;
        site->output_seconds += is_output[i] ? stack->seconds : 0;
        const struct frame *caller = origin_in(index, stack)->caller;
        site->caller = origin_in(index, site->costliest)->caller;
        site->elsewhere_seconds += caller == site->caller ? 0 : stack->seconds;
    }
    free(is_output);
}

static double seconds_of_call(const void *call)
{
    return ((const struct site_call *)call)->seconds;
}

static void conclude(struct site *site)
{
    sort_by(site->calls, site->call_count, sizeof *site->calls, seconds_of_call, DESCENDING);
    if (!site->frame)
        return;
    if (site->frame->own && !frame_only_allocates(site->frame) &&
        site->elsewhere_seconds < SHARE_LEAST * site->seconds)
        site->caller = NULL;
    /* No edit saves memory that is needed, and faults once. */
    for (const struct site_call *call = site->calls;
         !site->advice && !site->costliest->is_startup && call < site->calls + site->call_count;
         call++)
        if (call->seconds >= site->calls->seconds / 2 &&
            call->refaulted_bytes > call->faulted_bytes / 4 && call->blocks > 2)
            site->advice = advice_for(&call->origin, call->costliest->sample);
}

static double seconds_of(const void *site)
{
    return ((const struct site *)site)->seconds;
}

void sites_find(struct tracing *tracing)
{
    const struct profile *profile = tracing->profile;
    const struct site_index index = {heap_array(profile->stack_count, sizeof *index.origins),
                                     heap_array(2 * (profile->frame_count + 1), sizeof(size_t))};
    for (size_t i = 0; i < tracing->runs; i++)
        add_stacks(tracing, &index, &tracing->costs[i]);
    for (size_t i = 0; i < tracing->runs; i++)
        add_shares(tracing, &index, &tracing->costs[i]);
    for (size_t i = 0; i < tracing->site_count; i++)
        conclude(&tracing->sites[i]);
    free(index.origins);
    free(index.sites);
    sort_by(tracing->sites, tracing->site_count, sizeof *tracing->sites, seconds_of, DESCENDING);
}
