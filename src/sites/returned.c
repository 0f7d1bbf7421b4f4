#include "sites/returned.h"

#include "sys/region.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* Gaps of small objects, and of blocks that were passed over, lie within one stretch. */
enum { STRETCHES = 64, GAP_MOST = 8 << 20 };

static _Atomic size_t gone_bytes;
static struct stretch {
    uintptr_t start, end;
} stretches[STRETCHES];
static size_t oldest;

void returned_forget(void)
{
    gone_bytes = 0;
    memset(stretches, 0, sizeof stretches);
}

size_t returned_take(size_t bytes)
{
    const size_t gone = gone_bytes;
    const size_t taken = bytes < gone ? bytes : gone;
    gone_bytes -= taken;
    return taken;
}

void returned_add(size_t bytes)
{
    gone_bytes += bytes;
}

void returned_note_free(char *start, size_t bytes, size_t resident)
{
    const int saved_errno = errno;
    unsigned char present;
    if (resident && mincore(align_down(start + bytes / 2, page_size()), 1, &present) != 0)
        gone_bytes += resident;
    errno = saved_errno;
}

void returned_note_used(const char *start, size_t bytes)
{
    const struct stretch used = {(uintptr_t)start, (uintptr_t)start + bytes};
    for (struct stretch *known = stretches; known < stretches + STRETCHES; known++) {
        if (known->end && used.start <= known->end + GAP_MOST &&
            known->start <= used.end + GAP_MOST) {
            known->start = used.start < known->start ? used.start : known->start;
            known->end = used.end > known->end ? used.end : known->end;
            return;
        }
    }
    stretches[oldest++ % STRETCHES] = used;
}

size_t returned_used_before(const char *start, size_t bytes)
{
    size_t most = 0;
    for (const struct stretch *known = stretches; known < stretches + STRETCHES; known++)
        if (known->start <= (uintptr_t)start && known->end > (uintptr_t)start + most)
            most = known->end - (uintptr_t)start;
    return most < bytes ? most : bytes;
}
