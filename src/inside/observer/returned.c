#include "inside/observer/block.h"

#include "sys/bare/region.h"
#include "sys/bare/residency.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Gaps of small objects lie within one stretch. */
enum { STRETCHES = 64, GAP_MOST = 8 << 20 };

static size_t gone_bytes;
static size_t hole_bytes; /* Freed, and resident still. */
static struct stretch {
    uintptr_t start, end;
} stretches[STRETCHES];
static size_t oldest;

void returned_forget(void)
{
    gone_bytes = hole_bytes = 0;
    memset(stretches, 0, sizeof stretches);
}

size_t returned_take(size_t bytes)
{
    const size_t taken = bytes < gone_bytes ? bytes : gone_bytes;
    gone_bytes -= taken;
    return taken;
}

void returned_add(size_t bytes)
{
    gone_bytes += bytes;
}

void returned_note_used(const char *start, size_t bytes, size_t passed_over)
{
    const size_t gap = GAP_MOST + passed_over;
    const struct stretch used = {(uintptr_t)start, (uintptr_t)start + bytes};
    for (struct stretch *known = stretches; known < stretches + STRETCHES; known++) {
        if (known->end && used.start <= known->end + gap && known->start <= used.end + gap) {
            known->start = used.start < known->start ? used.start : known->start;
            known->end = used.end > known->end ? used.end : known->end;
            return;
        }
    }
    stretches[oldest++ % STRETCHES] = used;
}

static bool tops_a_stretch(const char *start)
{
    for (const struct stretch *known = stretches; known < stretches + STRETCHES; known++)
        if (known->start < (uintptr_t)start && (uintptr_t)start < known->end + page_size())
            return true;
    return false;
}

void returned_note_free(char *start, size_t bytes, size_t resident, size_t passed_over)
{
    const enum page_state state = residency_of_page(start + bytes / 2);
    const bool is_mapped = state != PAGE_UNMAPPED;
    hole_bytes += state == PAGE_RESIDENT ? resident : 0;
    if (!is_mapped)
        gone_bytes += resident;
    /* A heap that is trimmed will grow over the same addresses. */
    if (is_mapped || tops_a_stretch(start))
        returned_note_used(start, resident, passed_over);
}

bool returned_leaves_holes(const char *start, size_t reused)
{
    hole_bytes -= reused < hole_bytes ? reused : hole_bytes;
    for (const struct stretch *known = stretches;
         hole_bytes > HOLE_BYTES_MOST && known < stretches + STRETCHES; known++)
        if (known->start < (uintptr_t)start && (uintptr_t)start < known->end + GAP_MOST)
            return hole_bytes > (known->end - known->start) / 2;
    return false;
}

size_t returned_used_before(const char *start, size_t bytes)
{
    size_t most = 0;
    for (const struct stretch *known = stretches; known < stretches + STRETCHES; known++)
        if (known->start <= (uintptr_t)start && known->end > (uintptr_t)start + most)
            most = known->end - (uintptr_t)start;
    return most < bytes ? most : bytes;
}
