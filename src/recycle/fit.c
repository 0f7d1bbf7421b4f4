#include "recycle/fit.h"

#include "recycle/budget.h"
#include "recycle/evidence.h"
#include "recycle/policy.h"
#include "recycle/shelf.h"
#include "recycle/usage.h"

/* It can join and split blocks, which counts among sizes that never repeat. */
static bool heap_does_better(const struct request *request)
{
    return (allocator_is_coping() || budget_strains_heap()) && !sizes_are_growing(request);
}

bool fit_is_left_to_heap(const struct block *block)
{
    return block->capacity < ALWAYS_MAPPED_BYTES && !block->size_recurs &&
           heap_does_better(&block->request);
}

static void put_back(const struct block *block)
{
    if (!shelf_put(block))
        next.free(block->start);
}

/* The spare end of a block is left to the kernel, and taken back if it comes to that. */
static bool take_with_loose_slack(const struct request *request, size_t stretch,
                                  struct block *block)
{
    if (!shelf_take(request, request->size, smaller(request->size, SIZE_MAX / 256) * stretch,
                    block))
        return false;
    if (budget_loosen_slack(block, request->size))
        return true;
    put_back(block);
    return false;
}

static bool take_and_shorten(const struct request *request, struct block *block)
{
    if (!shelf_take(request, request->size, SIZE_MAX, block))
        return false;
    block->firm = SIZE_MAX;
    char *start = next.realloc(block->start, request->size);
    if (start != block->start) {
        next.free(start ? start : block->start);
        return false;
    }
    block->capacity = next.usable_size(start);
    block->resident = smaller(block->resident, block->capacity);
    return true;
}

bool fit_take(const struct request *request, bool growing, struct block *block)
{
    const size_t size = request->size;
    if (policy.exact_sizes)
        return shelf_take(request, size, size, block);
    const size_t stretch = growing ? 64 : 2;
    const size_t room = budget_slack_room() + ROUNDING_BYTES;
    const size_t spare = room / (stretch - 1) < size ? room : size * (stretch - 1);
    /* The end of a block that was made to grow into is not resident, and is no slack. */
    if (shelf_take(request, size, size + larger(spare, size / 4), block)) {
        if (block->resident <= size + spare) {
            block->firm = SIZE_MAX;
            return true;
        }
        put_back(block);
    }
    /* Using part of a larger block beats giving it up and then faulting in a new one. */
    const bool tight = budget_is_tight(size);
    return ((tight || growing) && take_with_loose_slack(request, 2 * stretch, block)) ||
           (tight && take_and_shorten(request, block));
}

/* The sign is a kept block that was only a little too small. */
size_t fit_room_to_grow(const struct request *request)
{
    const size_t size = request->size;
    struct block outgrown;
    if (policy.exact_sizes || usage.address_room != SIZE_MAX || request->zeroed ||
        (size < ALWAYS_MAPPED_BYTES &&
         (heap_does_better(request) || budget_slack_room() < size / 4)) ||
        !shelf_take(request, size - size / 8, size - 1, &outgrown))
        return 0;
    const bool wanted_again = outgrown.reuses && !budget_is_tight(size + outgrown.resident);
    if (wanted_again)
        put_back(&outgrown);
    else
        next.free(outgrown.start);
    return size / 4 - ROUNDING_BYTES;
}

bool fit_shrink(struct block *block, size_t size)
{
    if (policy.exact_sizes || size < block->request.size / 4 || usage.address_room != SIZE_MAX)
        return false;
    evidence_examine(block);
    block->firm = SIZE_MAX;
    return block->worth_keeping && !fit_is_left_to_heap(block) &&
           (less(block->resident, size) <= budget_slack_room() || budget_loosen_slack(block, size));
}

void fit_clear_heap_for(const struct request *request)
{
    if (request->size < MIB || request->size >= ALWAYS_MAPPED_BYTES || !budget_strains_heap() ||
        size_was_freed(request->size) || sizes_are_growing(request))
        return;
    struct block block;
    while (shelf_take(request, request->size / 8, ALWAYS_MAPPED_BYTES - 1, &block))
        next.free(block.start);
}
