#include "lab/diagnose/variant.h"

#include "base/heap.h"
#include "base/record.h"
#include "lab/alloc/allocator.h"

#include <math.h>

static bool make_resident(json_t *axes, const struct circumstances *known)
{
    (void)known;
    record_set_text(axes, "start", "resident");
    return true;
}

static bool reuse_output(json_t *axes, const struct circumstances *known)
{
    (void)known;
    record_set_text(axes, "alloc", "reuse");
    /* A fresh C holds zeros, and a used one gives the same result only if it is overwritten. */
    record_set_count(axes, "beta", 0);
    return true;
}

static bool flip_priming(json_t *axes, const struct circumstances *known)
{
    (void)known;
    const bool primed = record_is(axes, "prime", "yes");
    record_set_text(axes, "prime", primed ? "no" : "yes");
    return true;
}

/* Clearing a huge page for a far smaller output is no remedy, and would take long to show it. */
static bool can_be_huge(json_t *axes, const struct circumstances *known)
{
    const struct shape shape = shape_of(axes);
    return shape_output_extent(&shape) >= known->pilot.huge_page_bytes / 8 && known->host.has_thp &&
           known->pilot.huge != HUGE_POOL;
}

static bool was_huge(json_t *axes, const struct circumstances *known)
{
    return known->pilot.huge == HUGE_YES ||
           (known->pilot.huge_share > 0 && huge_of(axes) == HUGE_NO);
}

static bool has_threads(json_t *axes, const struct circumstances *known)
{
    (void)axes;
    return known->pilot.threads > 1;
}

static bool huge_with_threads(json_t *axes, const struct circumstances *known)
{
    return can_be_huge(axes, known) && has_threads(axes, known);
}

static bool fewer_threads(json_t *axes, const struct circumstances *known, double count)
{
    record_set_real(axes, "threads", fmax(1, floor(count)));
    return count >= 0 && record_real(axes, "threads") < known->pilot.threads;
}

static bool one_thread(json_t *axes, const struct circumstances *known)
{
    return fewer_threads(axes, known, 1);
}

static bool half_threads(json_t *axes, const struct circumstances *known)
{
    return known->pilot.threads >= 4 && fewer_threads(axes, known, known->pilot.threads / 2);
}

static bool fitting_threads(json_t *axes, const struct circumstances *known)
{
    return fewer_threads(axes, known, fmin(known->pilot.cpus, known->host.cpu_quota));
}

/* C starts on a page, and so does each of its lines if that wastes little. */
static bool align(json_t *axes, const struct circumstances *known)
{
    record_set_count(axes, "offset", 0);
    if (allocator_has(axes, ALLOCATOR_MALLOC))
        record_set_text(axes, "alloc", record_real(axes, "beta") == 0 ? "aligned" : "mmap");
    const struct shape shape = shape_of(axes);
    const size_t length = shape_c(&shape).length;
    const size_t page = known->pilot.page_bytes > 0 ? (size_t)known->pilot.page_bytes : 0;
    const size_t padded = page ? round_up(length + shape.pad, page / shape_element_bytes(&shape))
                               : length + shape.pad;
    if (4 * padded <= 5 * length)
        record_set_count(axes, "pad", padded - length);
    return true;
}

static bool align_for_huge(json_t *axes, const struct circumstances *known)
{
    return allocator_has(axes, ALLOCATOR_MALLOC) && can_be_huge(axes, known) && align(axes, known);
}

static bool use_malloc(json_t *axes, const struct circumstances *known)
{
    (void)known;
    const bool applies = !allocator_has(axes, ALLOCATOR_MALLOC) && huge_of(axes) != HUGE_POOL;
    record_set_text(axes, "alloc", record_real(axes, "beta") == 0 ? "malloc" : "calloc");
    return applies;
}

/* It recycles only what comes from malloc, and prefaults only where beta is not 0. */
static bool use_fix(json_t *axes, const struct circumstances *known)
{
    enum { RECYCLED_LEAST = 128 << 10 };
    const struct shape shape = shape_of(axes);
    if (!record_is(axes, "preload", "none") || shape_output_extent(&shape) < RECYCLED_LEAST ||
        (known->pilot.of_unknown_origin && !use_malloc(axes, known)))
        return false;
    record_set_text(axes, "preload", "fix");
    return allocator_has(axes, ALLOCATOR_MALLOC) ||
           record_is(axes, "alloc", allocator_aligned.name) || shape.beta != 0;
}

static bool use_jemalloc(json_t *axes, const struct circumstances *known)
{
    (void)known;
    const bool applies =
        allocator_has(axes, ALLOCATOR_MALLOC) && record_is(axes, "preload", "none");
    record_set_text(axes, "preload", "jemalloc");
    return applies;
}

static bool use_local_node(json_t *axes, const struct circumstances *known)
{
    record_set_text(axes, "numa", "local");
    return known->pilot.remote_share > 0;
}

/* Where two come to the same case, the earlier one names it. */
const struct variant variants[] = {
    {.role = ROLE_RESIDENT,
     .purpose = FOR_COST,
     .without_faults = true,
     .prefault = "none",
     .change = make_resident},
    {.role = ROLE_REUSE,
     .purpose = FOR_RECYCLING,
     .action = ACTION_REUSE,
     .prefault = "none",
     .change = reuse_output},
    {.role = ROLE_FIX, .purpose = FOR_RECYCLING, .action = ACTION_FIX, .change = use_fix},
    {.role = ROLE_PRIMING, .purpose = FOR_FRESH_OUTPUTS, .change = flip_priming},
    {.role = ROLE_NO_PREFAULT,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PREFAULT,
     .advice = "leave out the prefault",
     .without_faults = true,
     .prefault = "none"},
    {.role = ROLE_MEMSET,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PREFAULT,
     .advice = "clear it before the call",
     .prefault = "memset"},
    {.role = ROLE_TOUCH,
     .purpose = FOR_MECHANISM,
     .action = ACTION_PREFAULT,
     .advice = "write to each of its pages before the call",
     .prefault = "touch"},
    {.role = ROLE_POPULATE,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PREFAULT,
     .advice = "have the kernel fault it in before the call",
     .prefault = "populate"},
    {.role = ROLE_PARALLEL,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PREFAULT,
     .advice = "fault it in from several threads before the call",
     .prefault = "parallel",
     .change = has_threads},
    {.role = ROLE_HUGE,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_HUGE_PAGES,
     .advice = "ask for huge pages",
     .huge = "yes",
     .prefault = "none",
     .change = can_be_huge},
    {.role = ROLE_HUGE_POPULATE,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_HUGE_PAGES,
     .advice = "use huge pages, and have the kernel fault them in before the call",
     .huge = "yes",
     .prefault = "populate",
     .change = can_be_huge},
    {.role = ROLE_HUGE_PARALLEL,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_HUGE_PAGES,
     .advice = "use huge pages, and fault them in from several threads before the call",
     .huge = "yes",
     .prefault = "parallel",
     .change = huge_with_threads},
    {.role = ROLE_SMALL_PAGES,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_HUGE_PAGES,
     .advice = "keep it out of huge pages",
     .huge = "no",
     .change = was_huge},
    {.role = ROLE_ALIGNED,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PLACEMENT,
     .advice = "align it to a page",
     .change = align},
    {.role = ROLE_HUGE_ALIGNED,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_HUGE_PAGES,
     .advice = "use huge pages, and align it to one",
     .huge = "yes",
     .change = align_for_huge},
    {.role = ROLE_ONE_THREAD,
     .purpose = FOR_MECHANISM,
     .action = ACTION_THREADS,
     .advice = "run the BLAS on one thread",
     .change = one_thread},
    {.role = ROLE_FITTING_THREADS,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_THREADS,
     .advice = "give the BLAS no more threads than it has CPUs",
     .without_faults = true,
     .change = fitting_threads},
    {.role = ROLE_HALF_THREADS,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_THREADS,
     .advice = "give the BLAS half as many threads",
     .change = half_threads},
    {.role = ROLE_MALLOC,
     .purpose = FOR_MECHANISM,
     .action = ACTION_PLACEMENT,
     .advice = "take it from malloc",
     .change = use_malloc},
    {.role = ROLE_JEMALLOC,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PLACEMENT,
     .advice = "preload jemalloc",
     .change = use_jemalloc},
    {.role = ROLE_LOCAL_NODE,
     .purpose = FOR_FRESH_OUTPUTS,
     .action = ACTION_PLACEMENT,
     .advice = "keep memory on the threads' own NUMA nodes",
     .without_faults = true,
     .change = use_local_node},
    {.role = ROLE_NONE},
};

const char *purpose_text(enum purpose purpose)
{
    static const char *const texts[PURPOSE_COUNT] = {
        [FOR_COST] = "an interval for the cost",
        [FOR_MECHANISM] = "the controls that tell mechanisms apart",
        [FOR_RECYCLING] = "trials of reuse and of gemmfault fix",
        [FOR_FRESH_OUTPUTS] = "remedies for fresh outputs"};
    return texts[purpose];
}

bool purpose_is_planned(const struct plan *plan, enum purpose purpose)
{
    for (const struct variant *variant = variants; variant->role; variant++)
        if (variant->purpose == purpose && role_find(plan, variant->role) != NO_CASE)
            return true;
    return false;
}

const struct variant *variant_find(enum role role)
{
    const struct variant *variant = variants;
    while (variant->role && variant->role != role)
        variant++;
    return variant->role ? variant : NULL;
}

json_t *variant_axes(const struct variant *variant, json_t *given,
                     const struct circumstances *known)
{
    json_t *axes = json_copy(given);
    if (variant->huge)
        record_set_text(axes, "huge", variant->huge);
    if (variant->prefault)
        record_set_text(axes, "prefault", variant->prefault);
    const bool destroys = variant->action != ACTION_NOTHING &&
                          record_is(axes, "prefault", "memset") && record_real(axes, "beta") != 0;
    if (!destroys && (!variant->change || variant->change(axes, known)) && !json_equal(axes, given))
        return axes;
    json_decref(axes);
    return NULL;
}
