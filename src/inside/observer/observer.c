#include "inside/observer/observer.h"

#include "base/bare/clock.h"
#include "inside/observer/block.h"
#include "inside/observer/language.h"
#include "inside/runtime/next.h"
#include "inside/runtime/runtime.h"
#include "sys/bare/proc.h"
#include "sys/bare/region.h"
#include "sys/bare/residency.h"

#include <errno.h>
#include <pthread.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { FILE_BYTES_MOST = 256 << 20 };
/* As in linux/magic.h. */
#define TMPFS_MAGIC 0x01021994
#define HUGETLBFS_MAGIC 0x958458f6

static struct timed_lock lock = TIMED_LOCK_INITIALIZER;
static atomic_bool observing;
static pid_t owner;
static struct code_range allocator;

static THREAD_LOCAL struct {
    bool inside;     /* This library, where a signal handler may find it. */
    bool allocating; /* An allocator's functions may call one another through us. */
    bool forking;
    unsigned yields, small_steps;
    char *small_end; /* Of the last small block that was shown. */
    int64_t small_ns;
    struct ledger_stack *small_stack;
    int saved_errno, cancelling;
} self;

static bool enter(void)
{
    if (!observing || self.inside)
        return false;
    self.inside = true;
    self.saved_errno = errno;
    if (!timed_lock_take(&lock)) {
        /* Its holder is gone, or stuck in a signal handler. */
        observing = self.inside = false;
        ledger->abstainers++;
        return false;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &self.cancelling);
    return true;
}

static void leave(void)
{
    timed_lock_release(&lock);
    pthread_setcancelstate(self.cancelling, NULL);
    errno = self.saved_errno;
    self.inside = false;
}

static void before_fork(void)
{
    self.forking = enter();
}

static void in_parent(void)
{
    if (self.forking)
        leave();
}

static void in_child(void)
{
    observing = self.forking;
    if (!self.forking)
        return;
    owner = getpid();
    live_clear(false);
    blocks_start_afresh();
    capture_start(true);
    if (runtimes_end_pauses())
        native_forget();
    leave();
}

EXPORTED enum allocator_origin gemmfault_allocator_behind(void)
{
    return next_identify();
}

__attribute__((constructor)) static void start(void)
{
    const int saved_errno = errno;
    entries_attach();
    const enum allocator_origin origin = next_identify();
    if (ledger && origin != ALLOCATOR_SANITIZER &&
        pthread_atfork(before_fork, in_parent, in_child) == 0) {
        const struct code_range *code =
            origin == ALLOCATOR_OF_LIBC ? NULL : code_range_at((uintptr_t)next.malloc);
        allocator = code ? *code : allocator;
        owner = getpid();
        capture_start(false);
        ledger->startup_faults += faults_so_far(RUSAGE_SELF);
        observing = true;
    } else if (ledger) {
        ledger->abstainers++;
    }
    errno = saved_errno;
}

/* What is in use is counted now, since the process will not be looked at again. */
void before_filter(void)
{
    observer_finish();
    observing = false;
}

void before_syscall(long number, const long *arguments)
{
    (void)number;
    (void)arguments;
}

/* A runtime that maps much code also faults on about as many small objects, as it starts. */
static uint64_t file_pages(void)
{
    struct process_sizes sizes = {0};
    process_sizes_read(&sizes);
    return (sizes.of_files < FILE_BYTES_MOST ? sizes.of_files : FILE_BYTES_MOST) / page_size();
}

/* After vfork() the memory is still the parent's. */
__attribute__((destructor)) void observer_finish(void)
{
    if (!observing || getpid() != owner || !enter())
        return;
    live_clear(true);
    regions_settle();
    ledger->startup_faults += file_pages();
    struct rusage used;
    if (getrusage(RUSAGE_SELF, &used) == 0) {
        ledger->exited_faults += (uint64_t)(used.ru_minflt + used.ru_majflt);
        ledger->exited_user_us += (uint64_t)(1e6 * timeval_seconds(used.ru_utime));
        ledger->exited_system_us += (uint64_t)(1e6 * timeval_seconds(used.ru_stime));
    }
    owner = 0;
    leave();
}

bool observer_is_allocator(const void *code)
{
    return code_range_holds(&allocator, (uintptr_t)code);
}

void observer_note_yield(void)
{
    enum { BATCH = 256 };
    if (observing && ++self.yields % BATCH == 0)
        ledger->yields += BATCH;
}

/* The lock shows that no other thread is still inside a runtime's functions. */
void observer_before_unloading(void)
{
    runtimes_pause();
    if (enter())
        leave();
}

void observer_after_unloading(void)
{
    if (enter()) {
        native_forget();
        leave();
    }
    runtimes_resume();
}

struct observation observer_before(size_t bytes, enum block_kind kind, bool touches)
{
    struct observation observation = {.kind = kind, .bytes = bytes};
    if (!observing || self.inside || self.allocating)
        return observation;
    observation.weight = pace_weight(bytes);
    observation.counts_faults = touches && observation.weight;
    if (observation.counts_faults)
        observation.faults = faults_so_far(RUSAGE_THREAD);
    self.allocating = observation.weight != 0;
    return observation;
}

void *observer_after(const struct observation *observation, void *start)
{
    if (!observation->weight)
        return start;
    self.allocating = false;
    const int64_t start_ns = clock_ns();
    const uint64_t faults =
        observation->counts_faults ? faults_so_far(RUSAGE_THREAD) - observation->faults : 0;
    if (!start || !enter())
        return start;
    struct observed_block block = {.start = start,
                                   .bytes = observation->bytes,
                                   .weight = observation->weight,
                                   .kind = observation->kind,
                                   .settled = observation->settled};
    if (block_begin(&block, faults * page_size()))
        live_add(&block);
    pace_note_look(block.bytes, block.weight, start_ns);
    live_review();
    leave();
    return start;
}

/* Blocks that follow one another up to absent pages are being cut from new ground. */
void *observer_after_small(void *start, size_t bytes)
{
    enum { STEPS_TO_A_STACK = 4 };
    if (!start || !observing || self.inside)
        return start;
    char *from = self.small_end;
    const int64_t since_ns = self.small_ns;
    self.small_end = (char *)start + bytes;
    self.small_ns = clock_ns();
    const size_t step = (uintptr_t)self.small_end - (uintptr_t)from;
    if (step < SMALL_STEP_BYTES / 4 || step > 2 * (size_t)SMALL_STEP_BYTES || !enter())
        return start;
    if (residency_of_page(self.small_end + 2 * page_size()) != PAGE_RESIDENT) {
        if (self.small_steps++ % STEPS_TO_A_STACK == 0)
            self.small_stack = capture_stack(BLOCK_SMALL);
        block_note_small(self.small_stack, from, step, since_ns);
    }
    leave();
    return start;
}

void observer_note_file(int file, size_t bytes)
{
    struct statfs system;
    if (!enter())
        return;
    if (fstatfs(file, &system) == 0 && system.f_type != TMPFS_MAGIC &&
        system.f_type != HUGETLBFS_MAGIC)
        block_count(capture_stack(BLOCK_FILE), bytes, 1);
    leave();
}

struct freed_block observer_before_free(void *start, size_t new_bytes)
{
    struct freed_block freed_block = {.start = start};
    const int64_t start_ns = clock_ns();
    if (!enter())
        return freed_block;
    struct observed_block *block = live_find(start, 1);
    if (block && block->start == start) {
        freed_block.bytes = block->bytes;
        freed_block.passed_over = block->bytes * (block->weight - 1);
        /* What the recycler keeps of a block that shrinks is no more than the part that is left. */
        freed_block.resident = block_end(block, !new_bytes || new_bytes >= block->bytes / 4 * 3);
        if (new_bytes && new_bytes < freed_block.resident)
            returned_add(freed_block.resident - new_bytes);
        pace_note_look(block->bytes, block->weight, start_ns);
        live_remove(block);
    }
    leave();
    return freed_block;
}

void observer_after_free(const struct freed_block *freed_block)
{
    if (!freed_block->resident || !enter())
        return;
    returned_note_free(freed_block->start, freed_block->bytes, freed_block->resident,
                       freed_block->passed_over);
    leave();
}

/* The larger part that is left goes on as the block, as when a mapping is trimmed to align it. */
static void trim(struct observed_block *found, char *start, char *end, bool moving)
{
    struct observed_block block = *found;
    live_remove(found);
    char *top = block.start + block.bytes;
    const size_t before = start > block.start ? (size_t)(start - block.start) : 0;
    const size_t after = end < top ? (size_t)(top - end) : 0;
    if (before < LARGE_BYTES && after < LARGE_BYTES) {
        const size_t resident = block_end(&block, false);
        returned_add(moving ? 0 : resident);
        return;
    }
    block_shrink(&block, before >= after ? block.start : end, before >= after ? before : after);
    live_add(&block);
}

bool observer_unmap(void *start, size_t bytes, bool moving)
{
    const int64_t start_ns = clock_ns();
    if (!bytes || bytes > PTRDIFF_MAX || (uintptr_t)start % page_size() || !enter())
        return false;
    uint32_t weight = 0;
    for (struct observed_block *block; (block = live_find(start, bytes));) {
        weight = block->weight;
        trim(block, start, align_up((char *)start + bytes, page_size()), moving);
    }
    if (weight)
        pace_note_look(bytes, weight, start_ns);
    leave();
    return weight != 0;
}

void observer_discard(void *start, size_t bytes)
{
    if (bytes > PTRDIFF_MAX || !enter())
        return;
    /* Not afterwards, when the pages are counted as gone and are still there. */
    live_review();
    struct observed_block *block = live_find(start, bytes);
    if (block) {
        char *from = (char *)start > block->start ? start : block->start;
        char *end = (char *)start + bytes < block->start + block->bytes
                        ? (char *)start + bytes
                        : block->start + block->bytes;
        block_discard(block, from, (size_t)(end - from));
    }
    leave();
}

EXPORTED void gemmfault_note_call(uint32_t shape, const void *output)
{
    if (!enter())
        return;
    entry_link(shape, capture_stack(BLOCK_NONE));
    const struct observed_block *block = live_find(output, 1);
    if (block)
        entry_link(shape, block->stack);
    live_review();
    leave();
}

int gemmfault_observe_begin(const char *name, size_t length)
{
    if (!enter())
        return -1;
    const int region = length ? regions_begin(name, length) : regions_begin("?", 1);
    leave();
    return region;
}

void gemmfault_observe_end(int number, struct entry_bytes *bytes)
{
    if (!enter())
        return;
    regions_end(number, bytes);
    leave();
}

void gemmfault_observe_cell(const char *file, const char *text, size_t length)
{
    if (!enter())
        return;
    struct ledger_cell *cell = &ledger->cells[ledger->cell_count++ % LEDGER_CELLS];
    cell->image = entry_image(text, length);
    cell->file = entry_text(file);
    leave();
}
