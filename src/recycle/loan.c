#include "recycle/loan.h"

#include "base/clock.h"
#include "recycle/budget.h"
#include "recycle/evidence.h"
#include "recycle/live.h"
#include "recycle/release.h"
#include "sys/region.h"

#include <string.h>

static _Atomic uint32_t frees;

void loan_note_free(void)
{
    frees++;
}

bool loan_is_allowed(const struct request *request)
{
    if (live_firm_bytes() > budget_slack_most())
        loan_audit();
    const enum fill fill = habit_fill(request);
    return (request->zeroed ? fill == FILL_WHOLE : fill != FILL_SPARSE) &&
           live_firm_bytes() <= budget_slack_most() && !habit_is_distrusted(request);
}

void loan_make(struct block *block)
{
    const size_t size = block->request.size;
    if (block->request.zeroed)
        memset(block->start, 0, size);
    else
        plant_marks(block->start, size);
    block->frees = frees;
    /* A page that the kernel takes reads as zeroes, so even a cleared block can be left to it. */
    const bool recallable = size > larger(budget_slack_most(), 4 * MIB) &&
                            release_can_take_slack() &&
                            release_lazily(block->start, size, huge_page_size()) != SIZE_MAX;
    block->loan = recallable ? LOAN_RECALLABLE : LOAN_OPEN;
}

static bool audit_one(struct block *block, void *context)
{
    (void)context;
    const struct request *request = &block->request;
    const double unwritten = block->loan == LOAN_RECALLED
                                 ? 1 - resident_share(block->start, request->size)
                                 : unwritten_share(block->start, request->size, request->zeroed);
    const bool overdue = block->frees != frees;
    if (block->loan == LOAN_CHARGED)
        block->slack = block->firm = less(block->resident, request->size);
    if (unwritten < 0.5) {
        block->loan = NO_LOAN;
        return false;
    }
    if (overdue && block->loan != LOAN_CHARGED)
        habit_distrust(request);
    if (block->loan == LOAN_RECALLABLE) {
        release_marked(block->start, block->resident);
        block->resident = block->slack = block->firm = 0;
        block->loan = overdue ? NO_LOAN : LOAN_RECALLED;
    } else if (overdue && block->loan == LOAN_RECALLED) {
        block->loan = NO_LOAN;
    } else if (overdue) {
        const size_t wasted = (size_t)(unwritten * (double)smaller(block->resident, request->size));
        block->slack += wasted;
        block->firm += wasted;
        block->loan = LOAN_CHARGED;
    }
    return false;
}

void loan_audit(void)
{
    static _Atomic int64_t next_ns;
    const int64_t start = clock_ns();
    if (start < next_ns)
        return;
    live_revise(LIVE_ON_LOAN, audit_one, NULL);
    const int64_t now = clock_ns();
    /* Giving pages back takes long, but that is no reason to look less often. */
    next_ns = now + 50 * (now - start < 100000 ? now - start : 100000);
}
