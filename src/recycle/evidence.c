#include "recycle/evidence.h"

#include "preload/tally.h"
#include "sys/region.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Four for each doubling from LARGE_BYTES on, and the last for all that is larger. */
enum { SIZES = 96, HABITS = 2 * SIZES };
enum { PATIENCE = 8, SKIPS_LOG_MOST = 8, BETRAYALS_MOST = 10 };

static _Atomic uint8_t fills[HABITS], disappointments[HABITS], betrayals[HABITS];
static atomic_int refusals_left[HABITS];
/* For each thread, so that blocks that are not followed write to no shared line. */
static _Thread_local uint8_t skips[HABITS] __attribute__((tls_model("initial-exec")));

static size_t habit_of(const struct request *request)
{
    const size_t units = request->size / (LARGE_BYTES / 4);
    const size_t doublings = (size_t)(61 - __builtin_clzl(units));
    const size_t size = 4 * doublings + (units >> doublings & 3);
    return 2 * (size < SIZES ? size : SIZES - 1) + request->zeroed;
}

static void update(_Atomic uint8_t *field, unsigned value)
{
    if (*field != value)
        *field = (uint8_t)value;
}

enum fill habit_fill(const struct request *request)
{
    return (enum fill)fills[habit_of(request)];
}

void habit_note_fill(const struct request *request, enum fill fill)
{
    update(&fills[habit_of(request)], fill);
}

void habit_note_gain(const struct request *request, bool gained)
{
    const size_t habit = habit_of(request);
    const unsigned before = disappointments[habit];
    const unsigned count = gained ? 0 : before + (before < PATIENCE + SKIPS_LOG_MOST);
    update(&disappointments[habit], count);
    skips[habit] = (uint8_t)(count > PATIENCE ? (1U << (count - PATIENCE)) - 1 : 0);
}

bool habit_wants_a_look(const struct request *request)
{
    uint8_t *left = &skips[habit_of(request)];
    return *left == 0 || (*left)-- == 0;
}

void habit_distrust(const struct request *request)
{
    const size_t habit = habit_of(request);
    const unsigned count = betrayals[habit] + (betrayals[habit] < BETRAYALS_MOST ? 1U : 0U);
    update(&betrayals[habit], count);
    refusals_left[habit] = 1 << 2 * count;
}

bool habit_is_distrusted(const struct request *request)
{
    atomic_int *left = &refusals_left[habit_of(request)];
    return *left > 0 && (*left)-- > 0;
}

static _Atomic size_t *freed_size_for(size_t size)
{
    static _Atomic size_t sizes[512];
    return &sizes[size * UINT64_C(0x9e3779b97f4a7c15) >> 55];
}

bool size_was_freed(size_t size)
{
    return *freed_size_for(size) == size;
}

/* For each doubling, since a growing size passes through the habits too quickly. */
static struct trend {
    _Atomic size_t last_size;
    _Atomic uint8_t rises;
} trends[HABITS / 8];
enum { RISES_OF_A_TREND = 3 };

/* A size that has just grown into a new doubling goes on from the last. */
static const struct trend *trend_before(const struct request *request)
{
    const struct trend *trend = &trends[habit_of(request) / 8];
    const size_t near = request->size - request->size / 8;
    return trend > trends && trend[-1].last_size > near && trend[-1].rises > trend->rises
               ? trend - 1
               : trend;
}

bool sizes_are_growing(const struct request *request)
{
    return trend_before(request)->rises == RISES_OF_A_TREND;
}

static void note_freed_size(const struct request *request)
{
    const size_t size = request->size;
    if (size_was_freed(size))
        return;
    *freed_size_for(size) = size;
    struct trend *trend = &trends[habit_of(request) / 8];
    const unsigned before = trend_before(request)->rises;
    const size_t last = trend_before(request)->last_size;
    const bool rose = size > last && size - last < size / 8;
    update(&trend->rises, rose ? before + (before < RISES_OF_A_TREND) : 0);
    trend->last_size = size;
}

/* Rises for a resident block and falls for one that is not. */
static _Atomic uint8_t standing;
enum { STANDING_MOST = 16 };

bool allocator_is_coping(void)
{
    return standing > STANDING_MOST / 2;
}

void allocator_note_block(bool was_resident)
{
    const unsigned before = standing;
    update(&standing, was_resident ? before + (before < STANDING_MOST) : before - (before > 0));
}

double resident_share(char *start, size_t bytes)
{
    enum { WINDOWS = 8, WINDOW_PAGES = 64 };
    unsigned char present[WINDOWS * WINDOW_PAGES];
    const size_t page = page_size();
    char *first = align_down(start, page);
    const size_t pages = (size_t)(align_up(start + bytes, page) - first) / page;
    const size_t windows = pages > sizeof present ? WINDOWS : 1;
    const size_t each = pages > sizeof present ? WINDOW_PAGES : pages;
    for (size_t i = 0; i < windows; i++) {
        const size_t offset = (pages - each) * i / (WINDOWS - 1);
        if (mincore(first + offset * page, each * page, present + i * each) != 0)
            return 0;
    }
    size_t resident = 0;
    for (size_t i = 0; i < windows * each; i++)
        resident += present[i] & 1;
    return (double)resident / (double)(windows * each);
}

static bool is_zero(const char *start, size_t bytes)
{
    return !*start && memcmp(start, start + 1, bytes - 1) == 0;
}

enum { SAMPLES = 16, SAMPLE_BYTES = 4096, COPIED_BYTES = 64 };
static const uint64_t mark =
    UINT64_C(0x2e5d2f0b2e9c2d71); /* A tiny number, as a double or as floats. */

/* At uneven places, so that a matrix's rows cannot fall in step with them. */
static char *sample_at(char *start, size_t bytes, size_t index)
{
    const size_t stride = bytes / SAMPLES;
    return start + index * stride + (stride - SAMPLE_BYTES) / 256 * (index * 159 % 256);
}

bool is_written_throughout(char *start, size_t bytes)
{
    enum { BLANKS_MOST = 2 };
    size_t blanks = 0;
    for (size_t i = 0; i < SAMPLES && blanks <= BLANKS_MOST; i++)
        blanks += is_zero(sample_at(start, bytes, i), SAMPLE_BYTES);
    return blanks <= BLANKS_MOST;
}

void plant_marks(char *start, size_t bytes)
{
    for (size_t i = 0; i < SAMPLES; i++)
        memcpy(sample_at(start, bytes, i), &mark, sizeof mark);
}

double unwritten_share(char *start, size_t bytes, bool zeroes)
{
    struct iovec samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = (struct iovec){sample_at(start, bytes, i), COPIED_BYTES};
    char copies[SAMPLES][COPIED_BYTES];
    if (syscall(SYS_process_vm_readv, getpid(), &(struct iovec){copies, sizeof copies}, 1L, samples,
                (long)SAMPLES, 0L) != sizeof copies)
        return -1;
    size_t unwritten = 0;
    for (size_t i = 0; i < SAMPLES; i++)
        unwritten +=
            zeroes ? is_zero(copies[i], COPIED_BYTES) : memcmp(copies[i], &mark, sizeof mark) == 0;
    return (double)unwritten / SAMPLES;
}

void evidence_examine(struct block *block)
{
    const struct request *request = &block->request;
    note_freed_size(request);
    if (block->resident < request->size) {
        const double share = resident_share(block->start, request->size);
        const size_t resident = (size_t)(share * (double)request->size);
        block->resident = larger(resident, block->resident);
    }
    if (block->reuses && !request->zeroed)
        return;
    const size_t tenths = block->resident / (request->size / 10);
    const bool misleading = request->zeroed || block->advice == ADVICE_ON_WHOLE;
    const bool whole =
        tenths >= 9 && (!misleading || is_written_throughout(block->start, request->size));
    const enum fill fill = whole                           ? FILL_WHOLE
                           : tenths < 2 || request->zeroed ? FILL_SPARSE
                                                           : FILL_PARTLY;
    habit_note_fill(request, fill);
    habit_note_gain(request, fill != FILL_SPARSE);
    block->worth_keeping = fill != FILL_SPARSE || block->reuses;
    if (tally && fill == FILL_SPARSE)
        tally->sparse_blocks++;
}
