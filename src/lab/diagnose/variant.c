#include "lab/diagnose/variant.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "lab/alloc/allocator.h"
#include "lab/diagnose/guard.h"
#include "lab/gemm/gemm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool make_resident(json_t *axes, const struct evidence *known)
{
    (void)known;
    record_set_text(axes, "start", "resident");
    return true;
}

static bool reuse_output(json_t *axes, const struct evidence *known)
{
    (void)known;
    record_set_text(axes, "alloc", "reuse");
    /* A fresh C holds zeros, and a used one gives the same result only if it is overwritten. */
    record_set_count(axes, "beta", 0);
    return true;
}

static bool flip_priming(json_t *axes, const struct evidence *known)
{
    (void)known;
    const bool primed = record_is(axes, "prime", "yes");
    record_set_text(axes, "prime", primed ? "no" : "yes");
    return true;
}

/* Clearing a huge page for a far smaller output is no remedy, and would take long to show it. */
static bool can_be_huge(json_t *axes, const struct evidence *known)
{
    const struct shape shape = shape_of(axes);
    return shape_output_extent(&shape) >= known->of[ROLE_PILOT]->huge_page_bytes / 8 &&
           known->host.has_thp && known->of[ROLE_PILOT]->huge != HUGE_POOL;
}

static bool was_huge(json_t *axes, const struct evidence *known)
{
    return known->of[ROLE_PILOT]->huge == HUGE_YES ||
           (known->of[ROLE_PILOT]->huge_share > 0 && huge_of(axes) == HUGE_NO);
}

static bool has_threads(json_t *axes, const struct evidence *known)
{
    (void)axes;
    return known->of[ROLE_PILOT]->threads > 1;
}

static bool huge_with_threads(json_t *axes, const struct evidence *known)
{
    return can_be_huge(axes, known) && has_threads(axes, known);
}

static bool fewer_threads(json_t *axes, const struct evidence *known, double count)
{
    record_set_real(axes, "threads", fmax(1, floor(count)));
    return count >= 0 && record_real(axes, "threads") < known->of[ROLE_PILOT]->threads;
}

static bool one_thread(json_t *axes, const struct evidence *known)
{
    return fewer_threads(axes, known, 1);
}

static bool half_threads(json_t *axes, const struct evidence *known)
{
    return known->of[ROLE_PILOT]->threads >= 4 &&
           fewer_threads(axes, known, known->of[ROLE_PILOT]->threads / 2);
}

static bool fitting_threads(json_t *axes, const struct evidence *known)
{
    return fewer_threads(axes, known, fmin(known->of[ROLE_PILOT]->cpus, known->host.cpu_quota));
}

/* C starts on a page, and so does each of its lines if that wastes little. */
static bool align(json_t *axes, const struct evidence *known)
{
    record_set_count(axes, "offset", 0);
    if (allocator_has(axes, ALLOCATOR_MALLOC))
        record_set_text(axes, "alloc", record_real(axes, "beta") == 0 ? "aligned" : "mmap");
    const struct shape shape = shape_of(axes);
    const size_t length = shape_c(&shape).length;
    const size_t page =
        known->of[ROLE_PILOT]->page_bytes > 0 ? (size_t)known->of[ROLE_PILOT]->page_bytes : 0;
    const size_t padded = page ? round_up(length + shape.pad, page / shape_element_bytes(&shape))
                               : length + shape.pad;
    if (4 * padded <= 5 * length && shape_c(&shape).lines > 1)
        record_set_count(axes, "pad", padded - length);
    return true;
}

static bool align_for_huge(json_t *axes, const struct evidence *known)
{
    return allocator_has(axes, ALLOCATOR_MALLOC) && can_be_huge(axes, known) && align(axes, known);
}

static bool use_malloc(json_t *axes, const struct evidence *known)
{
    (void)known;
    const bool applies = !allocator_has(axes, ALLOCATOR_MALLOC) && huge_of(axes) != HUGE_POOL;
    record_set_text(axes, "alloc", record_real(axes, "beta") == 0 ? "malloc" : "calloc");
    return applies;
}

/* It recycles only what comes from malloc, and prefaults only where beta is not 0. */
static bool use_fix(json_t *axes, const struct evidence *known)
{
    enum { RECYCLED_LEAST = 128 << 10 };
    const struct shape shape = shape_of(axes);
    if (!record_is(axes, "preload", "none") || shape_output_extent(&shape) < RECYCLED_LEAST ||
        (known->of[ROLE_PILOT]->of_unknown_origin && !use_malloc(axes, known)))
        return false;
    record_set_text(axes, "preload", "fix");
    return allocator_has(axes, ALLOCATOR_MALLOC) ||
           record_is(axes, "alloc", allocator_aligned.name) || shape.beta != 0;
}

static bool use_jemalloc(json_t *axes, const struct evidence *known)
{
    (void)known;
    const bool applies =
        allocator_has(axes, ALLOCATOR_MALLOC) && record_is(axes, "preload", "none");
    record_set_text(axes, "preload", "jemalloc");
    return applies;
}

static bool use_local_node(json_t *axes, const struct evidence *known)
{
    record_set_text(axes, "numa", "local");
    return known->of[ROLE_PILOT]->remote_share > 0;
}

bool variant_leave_arena(json_t *axes)
{
    const bool on_arena = record_is(axes, "alloc", allocator_arena.name);
    if (on_arena)
        record_set_text(axes, "alloc", allocator_mmap.name);
    return on_arena;
}

static bool use_mappings(json_t *axes, const struct evidence *known)
{
    (void)known;
    return variant_leave_arena(axes);
}

bool variant_read_named(const char *text, json_t *axes, struct error *error)
{
    char *copy = text_copy(text);
    bool valid = true;
    for (char *rest = copy, *value; valid && (value = strsep(&rest, ","));) {
        const char *name = text_lower(text_trim(strsep(&value, "=")));
        const struct option_spec *axis = option_find(experiment_gemm.axes, name);
        if (!*name && !value && !rest && name > copy)
            break;
        if (!axis || axis->sets || !value)
            valid =
                MISUSE(error, "'%.40s' is not AXIS=VALUE, as in huge=yes,prefault=parallel", name);
        else if (text_among(name, "n m k size type routine writer start"))
            valid =
                MISUSE(error, "another %s is another problem, and no remedy for this one", name);
        else
            valid = json_object_set_new(axes, name, option_value(axis, value, error)) == 0;
    }
    free(copy);
    shape_complete_axes(axes);
    return valid;
}

static bool use_named(json_t *axes, const struct evidence *known)
{
    const char *text = known->plan->settings.named_remedy;
    return text && variant_read_named(text, axes, &(struct error){0});
}

/* It is only ever confirmed, and so is not among those that are screened. */
static const struct variant named = {
    .role = ROLE_NAMED, .without_faults = true, .change = use_named};

/* Where two come to the same case, the earlier one names it. */
const struct variant variants[] = {
    {.role = ROLE_RESIDENT,
     .is_control = true,
     .purpose = FOR_COST,
     .without_faults = true,
     .prefault = "none",
     .change = make_resident},
    {.role = ROLE_MAPPED, .purpose = FOR_RECYCLING, .is_control = true, .change = use_mappings},
    {.role = ROLE_MALLOC, .purpose = FOR_MECHANISM, .change = use_malloc},
    {.role = ROLE_REUSE,
     .against = ROLE_MAPPED,
     .purpose = FOR_RECYCLING,
     .prefault = "none",
     .change = reuse_output},
    {.role = ROLE_FIX, .against = ROLE_MALLOC, .purpose = FOR_RECYCLING, .change = use_fix},
    {.role = ROLE_PRIMING,
     .is_control = true,
     .purpose = FOR_FRESH_OUTPUTS,
     .change = flip_priming},
    {.role = ROLE_NO_PREFAULT,
     .purpose = FOR_FRESH_OUTPUTS,
     .without_faults = true,
     .prefault = "none"},
    {.role = ROLE_MEMSET, .purpose = FOR_FRESH_OUTPUTS, .prefault = "memset"},
    {.role = ROLE_TOUCH, .purpose = FOR_MECHANISM, .prefault = "touch"},
    {.role = ROLE_POPULATE, .purpose = FOR_FRESH_OUTPUTS, .prefault = "populate"},
    {.role = ROLE_PARALLEL,
     .purpose = FOR_FRESH_OUTPUTS,
     .prefault = "parallel",
     .change = has_threads},
    {.role = ROLE_HUGE,
     .purpose = FOR_FRESH_OUTPUTS,
     .huge = "yes",
     .prefault = "none",
     .change = can_be_huge},
    {.role = ROLE_HUGE_POPULATE,
     .purpose = FOR_FRESH_OUTPUTS,
     .huge = "yes",
     .prefault = "populate",
     .change = can_be_huge},
    {.role = ROLE_HUGE_PARALLEL,
     .purpose = FOR_FRESH_OUTPUTS,
     .huge = "yes",
     .prefault = "parallel",
     .change = huge_with_threads},
    {.role = ROLE_SMALL_PAGES, .purpose = FOR_FRESH_OUTPUTS, .huge = "no", .change = was_huge},
    {.role = ROLE_ALIGNED, .purpose = FOR_FRESH_OUTPUTS, .change = align},
    {.role = ROLE_HUGE_ALIGNED,
     .purpose = FOR_FRESH_OUTPUTS,
     .huge = "yes",
     .change = align_for_huge},
    {.role = ROLE_ONE_THREAD, .purpose = FOR_MECHANISM, .change = one_thread},
    {.role = ROLE_FITTING_THREADS,
     .purpose = FOR_FRESH_OUTPUTS,
     .without_faults = true,
     .change = fitting_threads},
    {.role = ROLE_HALF_THREADS, .purpose = FOR_FRESH_OUTPUTS, .change = half_threads},
    {.role = ROLE_JEMALLOC, .purpose = FOR_FRESH_OUTPUTS, .change = use_jemalloc},
    {.role = ROLE_LOCAL_NODE,
     .purpose = FOR_FRESH_OUTPUTS,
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

enum purpose purposes_of(const struct plan *plan)
{
    return guard_is_asked(plan) ? FOR_RECYCLING : PURPOSE_COUNT;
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
    return variant->role ? variant : role == ROLE_NAMED ? &named : NULL;
}

json_t *variant_axes(const struct variant *variant, json_t *given, const struct evidence *known)
{
    json_t *axes = json_copy(given);
    if (variant->huge)
        record_set_text(axes, "huge", variant->huge);
    if (variant->prefault)
        record_set_text(axes, "prefault", variant->prefault);
    const bool applies = !variant->change || variant->change(axes, known);
    const bool destroys = !variant->is_control && record_is(axes, "prefault", "memset") &&
                          record_real(axes, "beta") != 0;
    if (applies && !destroys && !json_equal(axes, given))
        return axes;
    json_decref(axes);
    return NULL;
}
