/*
 * The recycler itself, called directly, so that a sanitizer can watch it and another kernel can
 * stand behind it. It starts once in a process, so each experiment has a child to itself.
 */
#include "../helpers/model.h"
#include "../helpers/status.h"
#include "../tap.h"
#include "inside/recycler/kernel.h"
#include "inside/recycler/recycler.h"
#include "inside/runtime/segment.h"
#include "inside/shared/segment.h"

#include <sys/mman.h>

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

/* ThreadSanitizer needs no bad timing to see a race, and is slow on large blocks. */
#ifdef __SANITIZE_THREAD__
enum { STEPS = 250 };
#else
enum { STEPS = 700 };
#endif

/* How the stand-in differs from the real kernel. */
static struct stand_in {
    const char *name;
    const char *refused_call;
    int refused_advice; /* 0 is MADV_NORMAL, which the recycler never gives. */
    bool old, swaps, vast_huge_pages, slow_huge_pages, several_nodes, pinned;
} stand_in;

/* Shared with the parent. */
static struct outcome {
    struct tally counts;
    long peak_mib;
    size_t marks_handed_out, pages_out, collapses;
    atomic_bool invalid, dirty;
    bool passed;
} * outcome;

static struct kernel real;
static int64_t skipped_ns;
static bool handing_out, recycling;

static bool refuses(const char *call)
{
    return stand_in.refused_call && strcmp(stand_in.refused_call, call) == 0;
}

static void fake_facts(struct kernel_facts *facts)
{
    real.facts(facts);
    facts->strict_overcommit = false;
    facts->version = stand_in.old ? 418 : facts->version;
    facts->huge_page = stand_in.vast_huge_pages ? 512 * MIB : facts->huge_page;
    facts->several_nodes = stand_in.several_nodes;
}

static bool fake_usage(struct kernel_usage *usage)
{
    return !refuses("usage") && real.usage(usage);
}

static bool fake_advise(char *start, size_t bytes, int advice)
{
    outcome->marks_handed_out += bytes && advice == MADV_FREE && handing_out;
    outcome->pages_out += bytes && advice == MADV_PAGEOUT;
    outcome->collapses += bytes && advice == MADV_COLLAPSE;
    if (bytes && advice == MADV_COLLAPSE && stand_in.slow_huge_pages)
        skipped_ns += 100000000;
    return advice != stand_in.refused_advice && real.advise(start, bytes, advice);
}

static bool fake_resident(char *start, size_t bytes, unsigned char *pages)
{
    return !refuses("resident") && real.resident(start, bytes, pages);
}

static bool fake_owned(char *start, size_t bytes, size_t *total, size_t *leading)
{
    return !refuses("owned") && real.owned(start, bytes, total, leading);
}

static bool fake_read(const struct iovec *parts, size_t count, struct iovec into)
{
    return !refuses("read") && real.read(parts, count, into);
}

static bool fake_reset(char *start, size_t bytes)
{
    return !refuses("reset") && real.reset(start, bytes);
}

static bool fake_split_frees_zeros(size_t huge_page)
{
    return !refuses("split") && real.split_frees_zeros(huge_page);
}

static bool fake_has_no_swap(void)
{
    return !stand_in.swaps && real.has_no_swap();
}

static bool fake_threads_span_nodes(void)
{
    return !stand_in.pinned;
}

static int64_t fake_now_ns(void)
{
    return real.now_ns() + skipped_ns;
}

static void install_stand_in(void)
{
    real = kernel;
    kernel = (struct kernel){.facts = fake_facts,
                             .usage = fake_usage,
                             .advise = fake_advise,
                             .resident = fake_resident,
                             .owned = fake_owned,
                             .read = fake_read,
                             .reset = fake_reset,
                             .split_frees_zeros = fake_split_frees_zeros,
                             .has_no_swap = fake_has_no_swap,
                             .threads_span_nodes = fake_threads_span_nodes,
                             .node = real.node,
                             .now_ns = fake_now_ns};
}

/* A sanitizer has a malloc of its own, and cannot see that glibc's puts its callers in order. */

static struct next_allocator of_libc;
static atomic_uint turns;

static void *after_turn(void *start)
{
    turns++;
    return start;
}

static void *libc_malloc(size_t size)
{
    return after_turn(of_libc.malloc(size));
}

static void *libc_realloc(void *start, size_t size)
{
    return after_turn(of_libc.realloc(after_turn(start), size));
}

static void *libc_memalign(size_t alignment, size_t size)
{
    return after_turn(of_libc.memalign(alignment, size));
}

static void libc_free(void *start)
{
    of_libc.free(after_turn(start));
}

static void use_libc(void)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW);
#define FIND(field, name) memcpy(&of_libc.field, &(void *){dlsym(libc, name)}, sizeof(void *))
    FIND(malloc, "malloc");
    FIND(free, "free");
    FIND(calloc, "calloc");
    FIND(realloc, "realloc");
    FIND(memalign, "memalign");
    FIND(usable_size, "malloc_usable_size");
    FIND(mallopt, "mallopt");
    next = of_libc;
    next.malloc = libc_malloc;
    next.realloc = libc_realloc;
    next.memalign = libc_memalign;
    next.free = libc_free;
}

static void validate(void)
{
    const int saved_errno = errno;
    /* Until a block has been counted, another thread may still be settling the policy. */
    if (outcome->counts.recycled_blocks && table_lock()) {
        if (!table_is_valid() || !budget_is_valid())
            outcome->invalid = true;
        table_unlock();
    }
    errno = saved_errno;
}

/* The plain run is one in which the recycler is never started. */
static struct outcome run(void (*experiment)(void), const struct stand_in *with, bool recycles)
{
    memset(outcome, 0, sizeof *outcome);
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        tally = &outcome->counts;
        recycling = recycles;
        if (with) {
            stand_in = *with;
            install_stand_in();
        }
        glibc.is_malloc = true;
        if (recycles)
            recycler_start(ALLOCATOR_OF_LIBC);
        outcome->passed = true;
        experiment();
        outcome->peak_mib = peak_mib();
        _exit(0);
    }
    int status = 1;
    waitpid(child, &status, 0);
    outcome->passed &= status == 0 && !outcome->invalid && !outcome->dirty;
    return *outcome;
}

/* Seeded use from several threads. */

static void *model_allocate(size_t size, size_t alignment, bool zeroed, uint64_t choice)
{
    if (choice % 16 == 0)
        recycler_note_growth(choice % (64 * MIB), choice & 16 ? GROWTH_SMALL : GROWTH_MAPPING);
    if (choice % 256 == 1)
        recycler_make_way();
    void *start = recycler_allocate(larger(size, LARGE_BYTES), alignment, zeroed, NULL);
    validate();
    return start;
}

static void *model_resize(void *start, size_t size)
{
    void *moved = start ? recycler_resize(start, size, NULL) : model_allocate(size, 0, false, 2);
    validate();
    return moved;
}

static void release(void *start)
{
    if (start)
        recycler_free(start);
    validate();
}

static void release_mostly(void *start)
{
    static atomic_uint turn;
    (turn++ % 5 ? release : next.free)(start);
}

static void use_at_random(void)
{
    outcome->passed = model_run(
        &(struct family){model_allocate, model_resize, release, next.usable_size}, 1, STEPS);
    recycler_stop();
    outcome->passed &= !totals.kept_space && !totals.kept_firm && totals.added == totals.used_firm;
}

static void use_with_bypasses(void)
{
    outcome->passed =
        model_run(&(struct family){model_allocate, model_resize, release_mostly, next.usable_size},
                  2, STEPS * 4 / 7);
}

/* Programs that tempt it past the headroom. Each kind of block has a caller of its own. */

static char *take(size_t size, size_t written, const char *caller)
{
    handing_out = true;
    char *start = recycler_allocate(size, 0, false, caller);
    handing_out = false;
    validate();
    if (recycling && size >= ALWAYS_MAPPED_BYTES &&
        !model_holds((unsigned char *)start, written, MODEL_STRIDE, 0))
        outcome->dirty = true;
    return memset(start, 1, written);
}

static void cycle(size_t count, size_t size)
{
    static char *blocks[256];
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < count; i++)
            blocks[i] = take(size, size, "dense");
        for (size_t i = 0; i < count; i++)
            release(blocks[i]);
    }
}

static void leave_unfilled_and_grow(void)
{
    cycle(1, 72 * MIB);
    take(72 * MIB, 0, "dense");
    take(72 * MIB, 72 * MIB, "other");
}

static void hoard_between_dense_blocks(void)
{
    for (int round = 0; round < 6; round++) {
        release(take(33 * MIB, 33 * MIB, "dense"));
        take(33 * MIB, 4096, "dense");
    }
}

static void leave_the_heap_for_small_blocks(void)
{
    cycle(140, 400 * KIB);
    for (size_t i = 0; i < 64 * MIB / (4 * KIB); i++) {
        if (i % (LOOK_BYTES / (4 * KIB)) == 0)
            recycler_note_growth(LOOK_BYTES, GROWTH_SMALL);
        char *start = next.malloc(4 * KIB);
        if (recycling)
            recycler_note_small(start, 0, 0);
        memset(start, 1, 4 * KIB);
    }
}

static void leave_the_ground_unfilled_and_grow(void)
{
    cycle(14, 4 * MIB);
    for (int i = 0; i < 14; i++)
        take(4 * MIB, 0, "dense");
    take(56 * MIB, 56 * MIB, "other");
}

static void check_the_bound(const struct stand_in *with)
{
    static void (*const programs[])(void) = {leave_unfilled_and_grow, hoard_between_dense_blocks,
                                             leave_the_heap_for_small_blocks,
                                             leave_the_ground_unfilled_and_grow};
    enum { PROGRAMS = sizeof programs / sizeof *programs };
    static long plain[PROGRAMS];
    bool sound = true;
    long excess = 0;
    struct outcome sum = {0};
    for (size_t i = 0; i < PROGRAMS; i++) {
        plain[i] = plain[i] ? plain[i] : run(programs[i], NULL, false).peak_mib;
        const struct outcome got = run(programs[i], with, true);
        sound &= got.passed;
        excess = got.peak_mib - plain[i] > excess ? got.peak_mib - plain[i] : excess;
        sum.counts.recycled_blocks += got.counts.recycled_blocks;
        sum.marks_handed_out += got.marks_handed_out;
        sum.pages_out += got.pages_out;
        sum.collapses += got.collapses;
    }
    tap_check(sound && excess <= (long)(HEADROOM_BYTES_LEAST / MIB),
              "%s: blocks are zeros, and peaks within the headroom (%ld MiB more, %zu recycled)",
              with->name, excess, (size_t)sum.counts.recycled_blocks);
    const bool recycled = sum.counts.recycled_blocks > 100;
    if (with->old)
        tap_check(recycled && !sum.marks_handed_out, "...and no marked page is handed out");
    if (with->swaps)
        tap_check(recycled && !sum.pages_out, "...and nothing is paged out");
    if (with->vast_huge_pages || (with->several_nodes && !with->pinned))
        tap_check(recycled && !sum.collapses, "...and no huge page is made");
    if (with->pinned && huge_pages_are_enabled())
        tap_check(recycled && sum.collapses, "...and huge pages are made");
}

/* Single rules. */

static void wait_with_a_kept_block(void)
{
    cycle(1, 33 * MIB);
    recycler_note_growth(1, GROWTH_SMALL);
    outcome->passed = totals.kept_space >= 33 * MIB;
    skipped_ns = IDLE_NS + 1;
    recycler_note_growth(1, GROWTH_SMALL);
    outcome->passed &= !totals.kept_space && !totals.added;
}

static void never_free(void)
{
    for (size_t i = 0; i < 2 * (size_t)BLOCKS_MOST; i++)
        recycler_allocate(GLIBC_PAD_BYTES, 0, false, "kept");
    cycle(1, 33 * MIB);
    outcome->passed = outcome->counts.recycled_blocks >= 2;
}

static void wait_with_ground(void)
{
    cycle(8, MIB);
    recycler_note_growth(1, GROWTH_SMALL);
    outcome->passed = totals.ground >= 7 * MIB;
    skipped_ns = IDLE_NS + 1;
    recycler_note_growth(1, GROWTH_SMALL);
    outcome->passed &= !totals.ground;
}

static void fill_and_keep(void)
{
    for (size_t i = 0; i < 1000; i++)
        take(100 * KIB, 100 * KIB, "kept");
}

static int (*real_mallopt)(int option, int value);

/* As if another thread had put the threshold back at once, the first two times. */
static int mallopt_overtaken(int option, int value)
{
    static int times;
    return (size_t)value == ALWAYS_MAPPED_BYTES && times++ < 2 ? 1 : real_mallopt(option, value);
}

static void take_a_handle(void)
{
    real_mallopt = next.mallopt;
    next.mallopt = mallopt_overtaken;
    outcome->passed = true;
    /* The first few may fit the heap as it is. */
    for (int i = 0; i < 2; i++) {
        const char *handle = glibc_new_handle();
        outcome->passed &= handle && !(header_of(handle) & IS_MAPPED);
    }
}

int main(void)
{
    static const struct stand_in kernels[] = {
        {.name = "this kernel"},
        {.name = "with no statm", .refused_call = "usage"},
        {.name = "with no mincore", .refused_call = "resident"},
        {.name = "with no pagemap", .refused_call = "owned"},
        {.name = "with no process_vm_readv", .refused_call = "read"},
        {.name = "with no msync or mprotect", .refused_call = "reset"},
        {.name = "where a split frees nothing", .refused_call = "split"},
        {.name = "with no MADV_DONTNEED", .refused_advice = MADV_DONTNEED},
        {.name = "with no MADV_FREE", .refused_advice = MADV_FREE},
        {.name = "with no MADV_PAGEOUT", .refused_advice = MADV_PAGEOUT},
        {.name = "with no MADV_COLD", .refused_advice = MADV_COLD},
        {.name = "with no MADV_COLLAPSE", .refused_advice = MADV_COLLAPSE},
        {.name = "on Linux 4.18", .old = true},
        {.name = "with swap", .swaps = true},
        {.name = "with swap, where a split frees nothing", .refused_call = "split", .swaps = true},
        {.name = "with huge pages of 512 MiB", .vast_huge_pages = true},
        {.name = "on several nodes", .several_nodes = true},
        {.name = "pinned to one of several nodes", .several_nodes = true, .pinned = true},
    };
    outcome =
        mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED)
        return 1;
    use_libc();

    const struct outcome random = run(use_at_random, NULL, true);
    tap_check(random.passed, "seeded use from six threads, with forks, keeps every block's "
                             "contents, is valid after each step, and leaves nothing kept");
    tap_check(random.counts.recycled_blocks > 0, "...and blocks were recycled: %zu",
              (size_t)random.counts.recycled_blocks);
    tap_check(run(use_with_bypasses, NULL, true).passed,
              "the same when every fifth free bypasses the recycler");
    if (SANITIZED) {
        tap_skip("the bound under other kernels", "a sanitizer changes malloc and resident sizes");
        return tap_done();
    }
    tap_check(run(wait_with_a_kept_block, kernels, true).passed, "idle: a kept block goes in time");
    tap_check(run(wait_with_ground, kernels, true).passed, "...and so does a heap's ground");
    tap_check(run(take_a_handle, kernels, true).passed,
              "a handle is in its heap, though another thread sets the threshold meanwhile");
    const size_t slow =
        run(fill_and_keep, &(struct stand_in){.slow_huge_pages = true}, true).collapses;
    if (huge_pages_are_enabled())
        tap_check(slow >= 1 && slow <= 4,
                  "slow: huge pages that are slow to get are not asked for again at once: %zu",
                  slow);
    tap_check(run(never_free, kernels, true).passed,
              "full table: blocks that are never freed do not end recycling");
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        check_the_bound(&kernels[i]);
    return tap_done();
}
