#include "diagnose/variant.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/shape.h"
#include "experiment/setting.h"

#include <math.h>
#include <string.h>

static bool from_malloc(const json_t *axes)
{
    return text_among(record_text(axes, "alloc"), "malloc calloc");
}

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
    return shape_output_extent(&shape) >= record_real(known->machine, "thp_bytes") / 8 &&
           record_has(known->machine, "thp_enabled") &&
           !record_is(known->machine, "thp_enabled", "never") &&
           !record_is(known->pilot, "huge", "hugetlb");
}

static bool was_huge(json_t *axes, const struct circumstances *known)
{
    return record_is(known->pilot, "huge", "yes") ||
           (record_real(known->pilot, "huge_share") > 0 && record_is(axes, "huge", "no"));
}

static bool has_threads(json_t *axes, const struct circumstances *known)
{
    (void)axes;
    return record_count(known->pilot, "threads_used") > 1;
}

static bool huge_with_threads(json_t *axes, const struct circumstances *known)
{
    return can_be_huge(axes, known) && has_threads(axes, known);
}

static bool fewer_threads(json_t *axes, const struct circumstances *known, double count)
{
    record_set_real(axes, "threads", fmax(1, floor(count)));
    return count >= 0 && record_real(axes, "threads") < record_real(known->pilot, "threads_used");
}

static bool one_thread(json_t *axes, const struct circumstances *known)
{
    return fewer_threads(axes, known, 1);
}

static bool half_threads(json_t *axes, const struct circumstances *known)
{
    return record_count(known->pilot, "threads_used") >= 4 &&
           fewer_threads(axes, known, record_real(known->pilot, "threads_used") / 2);
}

static bool fitting_threads(json_t *axes, const struct circumstances *known)
{
    return fewer_threads(
        axes, known,
        fmin(setting_cpus(axes, known->machine), record_real(known->machine, "cpu_quota")));
}

/* C starts on a page, and so does each of its lines if that wastes little. */
static bool align(json_t *axes, const struct circumstances *known)
{
    record_set_count(axes, "offset", 0);
    if (from_malloc(axes))
        record_set_text(axes, "alloc", record_real(axes, "beta") == 0 ? "aligned" : "mmap");
    const struct shape shape = shape_of(axes);
    const size_t length = shape_c(&shape).length;
    const size_t page = record_count(known->machine, "page_bytes");
    const size_t padded = page ? round_up(length + shape.pad, page / shape_element_bytes(&shape))
                               : length + shape.pad;
    if (4 * padded <= 5 * length)
        record_set_count(axes, "pad", padded - length);
    return true;
}

static bool align_for_huge(json_t *axes, const struct circumstances *known)
{
    return from_malloc(axes) && can_be_huge(axes, known) && align(axes, known);
}

static bool use_malloc(json_t *axes, const struct circumstances *known)
{
    (void)known;
    const bool applies = !from_malloc(axes) && !record_is(axes, "huge", "hugetlb");
    record_set_text(axes, "alloc", record_real(axes, "beta") == 0 ? "malloc" : "calloc");
    return applies;
}

static bool use_jemalloc(json_t *axes, const struct circumstances *known)
{
    (void)known;
    const bool applies = from_malloc(axes) && record_is(axes, "preload", "none");
    record_set_text(axes, "preload", "jemalloc");
    return applies;
}

static bool use_local_node(json_t *axes, const struct circumstances *known)
{
    record_set_text(axes, "numa", "local");
    return record_real(known->pilot, "remote_share") > 0;
}

/* Where two come to the same case, the earlier one names it. */
const struct variant variants[] = {
    {"resident", false, false, NULL, "none", make_resident},
    {"reuse", false, true, NULL, "none", reuse_output},
    {"priming", false, true, NULL, NULL, flip_priming},
    {"no-prefault", true, false, NULL, "none", NULL},
    {"memset", true, true, NULL, "memset", NULL},
    {"touch", true, true, NULL, "touch", NULL},
    {"populate", true, true, NULL, "populate", NULL},
    {"parallel", true, true, NULL, "parallel", has_threads},
    {"huge", true, true, "yes", "none", can_be_huge},
    {"huge+populate", true, true, "yes", "populate", can_be_huge},
    {"huge+parallel", true, true, "yes", "parallel", huge_with_threads},
    {"small-pages", true, true, "no", NULL, was_huge},
    {"aligned", true, true, NULL, NULL, align},
    {"huge+aligned", true, true, "yes", NULL, align_for_huge},
    {"one-thread", true, true, NULL, NULL, one_thread},
    {"fitting-threads", true, false, NULL, NULL, fitting_threads},
    {"half-threads", true, true, NULL, NULL, half_threads},
    {"malloc", true, true, NULL, NULL, use_malloc},
    {"jemalloc", true, true, NULL, NULL, use_jemalloc},
    {"local-node", true, false, NULL, NULL, use_local_node},
    {NULL, false, false, NULL, NULL, NULL},
};

const struct variant *variant_find(const char *role)
{
    const struct variant *variant = variants;
    while (variant->role && strcmp(variant->role, role) != 0)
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
    const bool destroys = variant->is_remedy && record_is(axes, "prefault", "memset") &&
                          record_real(axes, "beta") != 0;
    if (!destroys && (!variant->change || variant->change(axes, known)) && !json_equal(axes, given))
        return axes;
    json_decref(axes);
    return NULL;
}
