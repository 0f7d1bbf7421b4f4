/* The observer itself, called directly, so that a sanitizer can watch it. */
#include "../tap.h"
#include "base/text.h"
#include "child/environment.h"
#include "inside/observer/block.h"
#include "inside/observer/code.h"
#include "inside/observer/observer.h"
#include "inside/runtime/next.h"
#include "program/run/run.h"
#include "sys/bare/region.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* In place of the runtime's, which would find the sanitizer, and have the observer step aside. */
struct next_allocator next;
enum allocator_origin next_identify(void)
{
    return ALLOCATOR_OF_LIBC;
}

/* Before the observer's own. */
__attribute__((constructor(101))) static void listen_as_trace_does(void)
{
    json_t *variables = json_object();
    struct error error;
    if (filter_trial(variables, &error))
        sharing_create(SITES_VARIABLE, sizeof *ledger, SITES_MAGIC, variables, &error);
    environment_apply(variables);
    json_decref(variables);
}

static char *map(size_t bytes)
{
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        abort();
    return start;
}

static char *map_observed(size_t bytes)
{
    const struct observation observation = observer_before(bytes, BLOCK_MAPPING, false);
    return observer_after(&observation, map(bytes));
}

static void unmap_observed(char *start, size_t bytes)
{
    observer_unmap(start, bytes, false);
    munmap(start, bytes);
}

static void test_counts(void)
{
    char *start = map_observed(4 * MIB);
    const struct ledger_stack *first = live_find(start, 1)->stack;
    memset(start, 1, 2 * MIB);
    unmap_observed(start, 4 * MIB);
    tap_check(first->faulted_bytes == 2 * MIB && !first->refaulted_bytes && !first->pending_bytes,
              "the half of a mapping that is written is first touches");
    const struct ledger_frame *last = &first->frames[first->depth ? first->depth - 1 : 0];
    tap_check(first->depth > 0 && last->file &&
                  strstr(ledger->text + ledger->texts[last->file - 1].start, ".so"),
              "its stack is unwound out of this program, into libc");

    start = map_observed(4 * MIB);
    const struct ledger_stack *second = live_find(start, 1)->stack;
    memset(start, 1, 4 * MIB);
    unmap_observed(start, MIB);
    observer_discard(start + MIB, MIB);
    madvise(start + MIB, MIB, MADV_DONTNEED);
    memset(start + MIB, 1, MIB);
    unmap_observed(start + MIB, 3 * MIB);
    tap_check(second->faulted_bytes == (second == first ? 7 : 5) * MIB &&
                  second->refaulted_bytes == 3 * MIB && !live_find(start, 4 * MIB),
              "what was given back refaults, also after a mapping is trimmed and discarded");
}

static void test_many_blocks(void)
{
    enum { BLOCKS = 5000 };
    char *start = map(BLOCKS * LARGE_BYTES);
    const struct ledger_stack *stack = NULL;
    for (size_t i = 0; i < BLOCKS; i++) {
        struct observed_block block = {start + i * LARGE_BYTES, LARGE_BYTES, 1,
                                       .kind = BLOCK_CALLOC};
        if (block_begin(&block, 0))
            live_add(&block);
        stack = block.stack;
        *block.start = 1;
    }
    live_clear(true);
    tap_check(stack->blocks == BLOCKS && stack->faulted_bytes == BLOCKS * page_size(),
              "more blocks than are followed at once are each counted");
    munmap(start, BLOCKS * LARGE_BYTES);
}

static void test_unwind_tables(void)
{
    const struct code_range *libc = code_range_at((uintptr_t)abort);
    size_t asked = 0;
    size_t known = 0;
    for (uintptr_t at = libc->start; at < libc->end; at += 61, asked++)
        known += cfi_rule_at(libc->frames_index, at).base != CFA_UNKNOWN;
    tap_check(known > asked / 2, "%zu of %zu addresses in libc have a rule", known, asked);

    char *page = map(2 * page_size());
    munmap(page + page_size(), page_size());
    peek_anew();
    tap_check(peek((uintptr_t)page, page_size()) == page && !peek((uintptr_t)page + 1, page_size()),
              "a read that runs out of a mapping is refused");
    munmap(page, page_size());
}

static void test_full_ledger(void)
{
    const uint32_t early = entry_text("early");
    size_t refused = 0;
    size_t summed = 0;
    for (size_t i = 0; i < 2 * (size_t)LEDGER_TEXTS; i++) {
        char *text = text_format("%0100zu", i);
        refused += !entry_text(text);
        free(text);
        const struct stack stack = {.depth = FRAMES_MOST, .frames = {{.place = i}}};
        summed += entry_stack(&stack, BLOCK_MALLOC) == &ledger->stacks[LEDGER_STACKS];
    }
    tap_check(refused >= LEDGER_TEXTS && summed >= LEDGER_TEXTS && entry_text("early") == early &&
                  strcmp(ledger->text + ledger->texts[early - 1].start, "early") == 0,
              "a full ledger refuses texts, sums stacks, and keeps what it had");
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    if (!tap_check(ledger && ledger->startup_faults > 0, "the observer has found the ledger"))
        return tap_done();
    test_counts();
    test_many_blocks();
    test_unwind_tables();
    test_full_ledger();
    return tap_done();
}
