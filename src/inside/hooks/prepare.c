#include "base/bare/clock.h"
#include "inside/hooks/watch.h"
#include "inside/runtime/runtime.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"
#include "inside/shared/variables.h"
#include "prefault/prefault.h"
#include "sys/bare/mapping.h"
#include "sys/bare/residency.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct fix_policy policy;
static _Atomic uint64_t seen, passed_over, prepared, advised, refused;
static atomic_int last_refusal;

double fix_start(bool tracing)
{
    policy = fix_policy_read(tracing ? FIX_OFF : FIX_CERTAIN);
    if (policy.invalid)
        notice("%s takes %s; no output will be prepared", policy.invalid, policy.accepted);
    return policy.invalid || policy.when == FIX_OFF || policy.held_back ? (double)INFINITY
                                                                        : policy.least_bytes;
}

/* Only for a dense output that holds a whole huge page, so that memory does not grow. */
static bool suits_huge_pages(const struct call *call)
{
    const struct region *output = &call->output;
    const size_t huge = huge_page_size();
    return huge && !routine_writes_triangle(call->shape.routine) &&
           output->stride - output->line_bytes <= output->line_bytes / 8 &&
           align_up(output->base, huge) < align_down(output->base + region_extent(output), huge);
}

static int advise(const struct region *output)
{
    char *start = align_down(output->base, page_size());
    const char *end = output->base + region_extent(output);
    advised++;
    return madvise(start, (size_t)(end - start), policy.advice) == 0 ? 0 : errno;
}

/* Advice splits a mapping, which mremap() then refuses. The same advice on all of it joins it. */
VERSIONED_WRAPPER(mremap);
void *wrapped_mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
    const int saved_errno = errno;
    void *target;
    MREMAP_TARGET(target, flags);
    void *mapped = onward_mremap(addr, old_len, new_len, flags, target);
    if (mapped != MAP_FAILED || errno != EFAULT || !advised || !filters_are_harmless())
        return mapped;
    madvise(addr, old_len, policy.advice);
    errno = saved_errno;
    return onward_mremap(addr, old_len, new_len, flags, target);
}

/* If this fails the BLAS faults the pages in itself, as it would have. */
static int prefault(const struct region *region, size_t threads)
{
    const int refusal = policy.prefault->apply(region, threads);
    return refusal == ENOSYS ? prefault_touch.apply(region, 1) : refusal;
}

/* As a staircase of bands, which covers little of the triangle that syrk leaves alone. */
static int prefault_triangle(const struct call *call, size_t threads)
{
    enum { BANDS = 32 };
    const struct region *output = &call->output;
    const size_t element = call_element_bytes(call->shape.type);
    const size_t height = (output->lines + BANDS - 1) / BANDS;
    const bool from_diagonal = call->shape.row_major != call->shape.lower;
    int refusal = 0;
    for (size_t first = 0; !refusal && first < output->lines; first += height) {
        const size_t end = first + height < output->lines ? first + height : output->lines;
        const size_t from = from_diagonal ? first : 0;
        const size_t to = from_diagonal ? output->lines : end;
        refusal = prefault(&(struct region){output->base + first * output->stride + from * element,
                                            end - first, (to - from) * element, output->stride},
                           threads);
    }
    return refusal;
}

/* Existing advice shows only in smaps, which in a very large process can cost more than it saves.
 */
static bool read_mapping(const struct region *output, bool *detailed, struct mapping_facts *facts)
{
    static _Atomic int64_t smaps_ns;
    const size_t extent = region_extent(output);
    if (*detailed && smaps_ns > (int64_t)extent) {
        smaps_ns = smaps_ns / 8 * 7;
        *detailed = false;
    }
    const int64_t start = clock_ns();
    const bool read = mapping_read(output->base, output->base + extent, *detailed, facts);
    if (*detailed)
        smaps_ns = clock_ns() - start;
    return read;
}

static void note_refusal(int refusal)
{
    if (refusal) {
        last_refusal = refusal;
        refused++;
    }
}

/*
 * Opening pagemap costs a few percent of a millisecond call. An output that it has shown to be
 * resident is trusted for some calls, as long as one of its pages is still there.
 */
static bool is_resident(const struct call *call)
{
    enum { REMEMBERED = 61, TRUSTED_CALLS = 16 };
    static struct {
        _Atomic(char *) middle;
        atomic_int calls_left;
    } known[REMEMBERED];
    char *middle = region_middle(&call->output);
    const size_t place = (uintptr_t)middle % REMEMBERED;
    if (known[place].middle == middle && known[place].calls_left-- > 0 &&
        residency_of_page(middle) == PAGE_RESIDENT)
        return true;
    const bool resident = call_fresh_share(call) == 0;
    known[place].calls_left = TRUSTED_CALLS;
    known[place].middle = resident ? middle : NULL;
    return resident;
}

void fix_prepare(const struct call *call, const struct binding *binding)
{
    seen++;
    if (tally)
        tally->large_outputs++;
    const bool uncertain = policy.when == FIX_CERTAIN && call->shape.beta == 0;
    passed_over += uncertain;
    if (uncertain || is_resident(call))
        return;
    const struct region *output = &call->output;
    bool advising = policy.advice && suits_huge_pages(call) && mapping_room_for_advice();
    struct mapping_facts facts;
    if (!read_mapping(output, &advising, &facts) || !facts.private_anonymous)
        return;
    if (advising && !facts.advised_small)
        note_refusal(advise(output));
    const bool is_serial =
        policy.prefault == &prefault_touch || policy.prefault == &prefault_populate;
    const size_t threads = is_serial ? 1 : (size_t)thread_getters_count(&binding->threads);
    if (policy.collapses && suits_huge_pages(call) && huge_pages_are_enabled())
        note_refusal(prefault_in_huge_pages(output, threads));
    else if (policy.prefault->apply)
        note_refusal(routine_writes_triangle(call->shape.routine) ? prefault_triangle(call, threads)
                                                                  : prefault(output, threads));
    prepared++;
    if (tally)
        tally->prepared_outputs++;
}

void fix_note_unhooked(const char *library, const char *symbol, enum unhooked why)
{
    if (policy.verbose)
        notice("calls of %s in %s may go unobserved: %s", symbol, library, unhooked_reason(why));
}

__attribute__((destructor)) static void report(void)
{
    if (!policy.verbose || !filters_are_harmless())
        return;
    notice("process %ld: %llu large outputs, %llu prepared, %llu advised", (long)getpid(),
           (unsigned long long)seen, (unsigned long long)prepared, (unsigned long long)advised);
    if (passed_over)
        notice("%llu had beta 0, where only --when always acts", (unsigned long long)passed_over);
    if (refused)
        notice("the kernel refused %llu requests, the last with: %s", (unsigned long long)refused,
               strerror(last_refusal));
}
