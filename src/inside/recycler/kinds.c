#include "inside/recycler/kinds.h"

#include "inside/recycler/pages.h"

enum { KIND_BITS = 10 };

static struct kind {
    /* Above 0, how many more may be cleared unseen; below, how many go unfollowed. */
    int credit;
    uint8_t doublings; /* Of the next change in credit, while the evidence stays the same. */
    bool known, advised, altered;
    bool was_filled;  /* Its last fresh block, in which zeros that were written show too. */
    bool was_in_vain; /* No block that its last credit paid for was seen written. */
    float filled_share;
    size_t unseen_bytes; /* Freed since the last look at one. */
} kinds[1 << KIND_BITS];

/* Two kinds that share a place only mislead each other, which costs time and not memory. */
static struct kind *kind_of(const struct request *request)
{
    const uint64_t key = request->caller << 6 | request->size_log;
    return &kinds[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KIND_BITS)];
}

enum service kind_service(const struct request *request)
{
    struct kind *kind = kind_of(request);
    if (kind->credit < 0) {
        kind->credit++;
        return SERVE_UNSEEN;
    }
    if (kind->credit || !kind->known)
        return SERVE_RESIDENT;
    /* One look at a sparse kind will do, however many blocks come before that one is freed. */
    if (!kind->was_filled && kind->doublings)
        kind->credit = 1 - (1 << kind->doublings);
    return SERVE_FRESH;
}

static void note_share(struct kind *kind, double share)
{
    kind->known = true;
    kind->filled_share = (float)share;
}

bool kind_expects_filling(const struct block *block)
{
    static const char *last_new;
    const struct block *last = table_find(last_new, 1);
    last_new = block->start;
    const double share = last && !last->kept ? pages_written_share(last) : 0;
    struct kind *kind = kind_of(&block->request);
    const bool is_like = last && kind_of(&last->request) == kind && !last->kept;
    const bool is_as_large = last && last->request.size_log == block->request.size_log;
    if (is_like) {
        kind->advised = last->advised;
        kind->altered = last->altered;
        if (kind->known)
            note_share(kind, share);
    }
    /* Without credit this block is to show whether it is written, which huge pages would hide. */
    if (kind->known && kind->credit <= 0)
        return false;
    /* Those that the program asks for come faster by its own faults, and it may want none. */
    return kind->known
               ? !kind->advised && !kind->altered && kind->filled_share >= FILLED_SHARE_WHOLE
               : last &&
                     (is_like || (is_as_large && !block->is_mapping && !block->request.zeroed)) &&
                     share >= FILLED_SHARE_WHOLE && !last->advised && !last->altered;
}

/*
 * Zeros that the program wrote look like those that we wrote. So a blank block only uses up credit,
 * and it is for a fresh one to say that the kind is sparse.
 */
static void note_cleared(struct kind *kind, const struct block *block)
{
    const bool needs_a_look = kind->credit <= CREDIT_FOR_FILLED;
    const double share = needs_a_look ? pages_written_share(block) : 0;
    kind->known = true;
    if (share > 0) {
        note_share(kind, share);
        kind->credit = 2 * CREDIT_FOR_FILLED;
        kind->doublings = 0;
        kind->was_in_vain = false;
    } else if (kind->credit > 0) {
        kind->credit--;
    }
}

static void note_fresh(struct kind *kind, double share)
{
    const bool filled = share >= FILLED_SHARE_LEAST;
    const bool as_before = kind->known && filled == kind->was_filled;
    kind->was_filled = filled;
    note_share(kind, share);
    if (kind->credit > 0) {
        kind->credit += filled ? kind->credit < CREDIT_FOR_FILLED : -1;
        return;
    }
    kind->doublings = as_before ? (uint8_t)smaller(kind->doublings + 2U, CREDIT_DOUBLINGS_MOST) : 0;
    /* One filled block among sparse ones has misled us before. */
    if (filled && !as_before && kind->was_in_vain)
        return;
    kind->credit = filled ? CREDIT_FOR_FILLED << kind->doublings : 1 - (1 << kind->doublings);
    kind->was_in_vain |= filled;
}

bool kind_is_due_a_look(const struct block *block)
{
    struct kind *kind = kind_of(&block->request);
    kind->unseen_bytes += block->request.size;
    if (kind->credit > 0 && kind->unseen_bytes < LOOK_BYTES)
        return false;
    kind->unseen_bytes = 0;
    return true;
}

bool kind_note_freed(const struct block *block)
{
    struct kind *kind = kind_of(&block->request);
    kind->advised = block->advised;
    kind->altered = block->altered;
    if (block->cleared) {
        note_cleared(kind, block);
        return true;
    }
    const double share = (double)block->resident / (double)block->request.size;
    /* Its pages were taken back, with any zeros that they held, so a fresh one has to tell. */
    if ((block->reuses || block->huge) && share < FILLED_SHARE_LEAST)
        kind->credit = kind->credit < 0 ? kind->credit : 0;
    else
        note_fresh(kind, share);
    return share >= FILLED_SHARE_LEAST;
}

void kind_note_unused(const struct block *block)
{
    struct kind *kind = kind_of(&block->request);
    note_share(kind, 0);
    kind->credit = -2 * CREDIT_FOR_FILLED;
}
