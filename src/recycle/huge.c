#include "recycle/huge.h"

#include "preload/tally.h"
#include "recycle/budget.h"
#include "recycle/evidence.h"
#include "recycle/policy.h"
#include "sys/mapping.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum { WATCHED = 8 };

/* Blocks in use that have not been seen filled. All but `start` is for the holder of `busy`. */
static struct watched {
    _Atomic(char *) start;
    struct request request;
    size_t advised_bytes;
} watched[WATCHED];
static atomic_bool busy;
static bool any_was_filled[2]; /* Of malloc's blocks, and of calloc's. */

static bool is_eligible(const struct block *block)
{
    return policy.huge_page && block->request.size >= 2 * policy.huge_page;
}

/* To the ends of its pages: a block that has a mapping to itself must stay whole, for mremap(). */
static bool advise(const struct block *block, size_t bytes, int advice)
{
    char *first = align_down(block->start, page_size());
    return madvise(first, (size_t)(block->start + bytes - first), advice) == 0;
}

static bool has_room_for_advice(void)
{
    int cancelling;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    const bool room = mapping_room_for_advice();
    pthread_setcancelstate(cancelling, NULL);
    return room;
}

/* Residence tells only of malloc's small pages: calloc's may have been read and not written. */
static bool is_filled(char *start, const struct request *request, size_t advised_bytes)
{
    if (resident_share(start, request->size) < 0.9)
        return false;
    if (request->zeroed || advised_bytes + policy.huge_page > request->size) {
        const double blank = unwritten_share(start, request->size, true);
        return blank >= 0 && blank < 0.15;
    }
    return !advised_bytes ||
           resident_share(start + advised_bytes, request->size - advised_bytes) > 0.9;
}

/* Returns the bytes that have advice and are still not seen to be filled. */
static size_t review(void)
{
    size_t staked = 0;
    for (struct watched *entry = watched; entry < watched + WATCHED; entry++) {
        char *start = entry->start;
        const struct request *request = &entry->request;
        if (start && is_filled(start, request, entry->advised_bytes)) {
            habit_note_fill(request, FILL_WHOLE);
            any_was_filled[request->zeroed] = true;
            entry->start = NULL;
        } else if (start) {
            staked += entry->advised_bytes;
        }
    }
    return staked;
}

/* One with advice keeps its place, since it is what holds further advice back. */
static struct watched *place_to_watch(void)
{
    static size_t turn;
    for (size_t i = 0; i < WATCHED; i++)
        if (!watched[i].start)
            return &watched[i];
    for (size_t i = 0; i < WATCHED; i++)
        if (!watched[++turn % WATCHED].advised_bytes)
            return &watched[turn % WATCHED];
    return NULL;
}

/* From its start. What cannot be staked on it stays in small pages, and will be the evidence. */
static size_t bytes_to_advise(const struct block *block, size_t staked)
{
    const struct request *request = &block->request;
    const enum fill fill = habit_fill(request);
    if (fill != FILL_WHOLE && (fill != FILL_UNKNOWN || !any_was_filled[request->zeroed]))
        return 0;
    /* A sparse table needs its zeroes, so one from malloc is rare enough to risk a single block. */
    if (fill == FILL_WHOLE && !request->zeroed && !staked && policy.firm_bytes_most == SIZE_MAX)
        return block->capacity;
    const size_t credit = budget_credit();
    if (staked + request->size <= credit)
        return block->capacity;
    return !request->zeroed && credit >= staked + 2 * policy.huge_page ? credit - staked : 0;
}

void huge_consider(struct block *block)
{
    if (!is_eligible(block) || habit_fill(&block->request) == FILL_SPARSE ||
        atomic_exchange(&busy, true))
        return;
    const size_t staked = review();
    struct watched *entry = place_to_watch();
    if (entry) {
        const size_t bytes = bytes_to_advise(block, staked);
        if (bytes && has_room_for_advice() && advise(block, bytes, MADV_HUGEPAGE))
            block->advice = bytes < block->capacity ? ADVICE_ON_PART : ADVICE_ON_WHOLE;
        entry->request = block->request;
        entry->advised_bytes = block->advice ? bytes : 0;
        entry->start = block->start;
    }
    busy = false;
    if (tally && block->advice)
        tally->advised_blocks++;
}

void huge_forget(const struct block *block)
{
    for (size_t i = 0; !block->reuses && is_eligible(block) && i < WATCHED; i++)
        atomic_compare_exchange_strong(&watched[i].start, &(char *){block->start}, NULL);
}

void huge_make_whole(struct block *block)
{
    if (block->advice == ADVICE_ON_PART && advise(block, block->capacity, MADV_HUGEPAGE))
        block->advice = ADVICE_ON_WHOLE;
}

/* MADV_COLLAPSE is of Linux 6.1, and costs nothing where there is a huge page already. */
void huge_promote(const struct block *block)
{
    if (is_eligible(block) && block->advice != ADVICE_ON_WHOLE &&
        block->resident >= block->capacity / 16 * 15)
        advise(block, block->capacity, MADV_COLLAPSE);
}

void huge_after_fork(void)
{
    busy = false;
}
