#include "recycle/fit.h"

#include "recycle/budget.h"
#include "recycle/evidence.h"
#include "recycle/policy.h"
#include "recycle/shelf.h"
#include "recycle/usage.h"

/* Using part of a larger block beats giving it up and then faulting in a new one. */
static bool take_larger(const struct request *request, size_t stretch, struct block *block)
{
    if (!budget_is_tight(request->size) || !shelf_take(request, request->size, SIZE_MAX, block))
        return false;
    block->firm = SIZE_MAX;
    if (block->resident / (2 * stretch) <= request->size &&
        budget_loosen_slack(block, request->size))
        return true;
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
    if (shelf_is_empty())
        return false;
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
        if (!shelf_put(block))
            next.free(block->start);
    }
    return take_larger(request, stretch, block);
}

/* The sign is a kept block that was only a little too small. */
size_t fit_room_to_grow(const struct request *request)
{
    const size_t size = request->size;
    struct block outgrown;
    if (policy.exact_sizes || usage.address_room != SIZE_MAX || request->zeroed ||
        (size < ALWAYS_MAPPED_BYTES && (allocator_is_coping() || budget_slack_room() < size / 4)) ||
        !shelf_take(request, size - size / 8, size - 1, &outgrown))
        return 0;
    const bool wanted_again = outgrown.reuses && !budget_is_tight(size + outgrown.resident);
    if (!wanted_again || !shelf_put(&outgrown))
        next.free(outgrown.start);
    return size / 4 - ROUNDING_BYTES;
}
