#include "inside/observer/block.h"

#include "base/bare/clock.h"
#include "inside/observer/stack.h"
#include "inside/runtime/runtime.h"
#include "inside/shared/thresholds.h"
#include "sys/bare/mapping.h"
#include "sys/bare/proc.h"
#include "sys/bare/residency.h"

#include <string.h>
#include <unistd.h>

enum { FIRST_SAMPLES = 4, SAMPLE_ONE_IN = 17 };

static struct ledger_process *process;
static THREAD_LOCAL char this_thread;
static size_t freed_bytes; /* Less what later blocks have taken of it. */
static uint8_t met_stacks[LEDGER_STACKS / 8 + 1];

void blocks_start_afresh(void)
{
    returned_forget();
    regions_inherit();
    process = NULL;
    memset(met_stacks, 0, sizeof met_stacks);
}

void blocks_forget_freed(void)
{
    freed_bytes = 0;
}

static size_t take_freed(size_t bytes)
{
    const size_t taken = smaller(bytes, freed_bytes);
    freed_bytes -= taken;
    return taken;
}

static bool was_met(const struct ledger_stack *stack)
{
    const size_t slot = (size_t)(stack - ledger->stacks);
    const bool was = met_stacks[slot / 8] >> slot % 8 & 1;
    met_stacks[slot / 8] |= (uint8_t)(1 << slot % 8);
    return was;
}

static void set_pending(struct observed_block *block, size_t bytes)
{
    block->stack->pending_bytes += ((int64_t)bytes - (int64_t)block->pending) * block->weight;
    block->pending = bytes;
}

void block_count(struct ledger_stack *stack, size_t bytes, uint32_t weight)
{
    stack->blocks += weight;
    regions_add(stack, (struct region_counts){.blocks = weight});
    if (!stack->bytes_min || bytes < stack->bytes_min)
        stack->bytes_min = bytes;
    if (bytes > stack->bytes_max)
        stack->bytes_max = bytes;
}

static void reserve_refaults(struct observed_block *block)
{
    block->refault_most = block->from_returned = returned_take(block->absent);
    const size_t used = block->refault_most < block->absent && block->kind != BLOCK_MAPPING
                            ? returned_used_before(block->start, block->bytes)
                            : 0;
    const size_t absent_again =
        used == block->bytes ? block->absent : residency_absent_bytes(block->start, used);
    if (absent_again != RESIDENCY_UNKNOWN && absent_again > block->refault_most)
        block->refault_most = absent_again;
}

static void release_refaults(struct observed_block *block)
{
    returned_add(smaller(block->refault_most, block->from_returned));
    block->refault_most = block->from_returned = 0;
}

bool block_begin(struct observed_block *block, size_t faulted)
{
    const size_t absent =
        residency_absent_bytes(block->start + block->settled, block->bytes - block->settled);
    if (absent == RESIDENCY_UNKNOWN)
        return false;
    if (absent + faulted == 0) {
        returned_leaves_holes(block->start, block->bytes - block->settled);
        return false;
    }
    block->absent = absent + smaller(faulted, block->bytes - smaller(absent, block->bytes));
    block->looked_ns = clock_ns();
    reserve_refaults(block);
    block->freed_before = take_freed(block->refault_most);
    const size_t first_touches = less(block->absent, block->refault_most);
    block->passes_holes =
        block->kind != BLOCK_MAPPING &&
        returned_leaves_holes(block->start, less(block->bytes - block->settled, first_touches));
    block->stack = capture_stack(block->kind);
    block->is_later = was_met(block->stack) && !block->settled;
    block_count(block->stack, block->bytes, block->weight);
    set_pending(block, block->absent);
    const uint64_t looks = block->stack->looks++;
    if (looks < FIRST_SAMPLES || looks % SAMPLE_ONE_IN == 0) {
        if (block->kind != BLOCK_MAPPING && !is_first_thread())
            ledger->in_workers = true;
        block->thread = &this_thread;
        block->thread_faults = faults_so_far(RUSAGE_THREAD);
        block->process_faults = faults_so_far(RUSAGE_SELF);
    }
    return true;
}

/* Before Linux 6.7 this reads smaps, which is slow, and so gets a hundredth of the run. */
static void sample_page_size(const struct observed_block *block, size_t faulted)
{
    static int64_t first_ns;
    static int64_t spent_ns;
    const int64_t start = clock_ns();
    first_ns = first_ns ? first_ns : start;
    const bool matters = block->bytes >= huge_page_size() && !block->stack->sampled_bytes;
    if (!huge_page_size() || spent_ns > (matters ? 50000000 : 5000000) + (start - first_ns) / 100)
        return;
    const double share = region_huge_share(
        &(struct region){.base = block->start, .lines = 1, .line_bytes = block->bytes});
    if (share >= 0) {
        block->stack->sampled_bytes += faulted;
        block->stack->huge_bytes += (uint64_t)(share * (double)faulted);
    }
    spent_ns += clock_ns() - start;
}

static void sample_threads(struct observed_block *block, size_t faulted)
{
    if (block->thread != &this_thread)
        return;
    const uint64_t thread_faults = faults_so_far(RUSAGE_THREAD);
    const uint64_t process_faults = faults_so_far(RUSAGE_SELF);
    /* A thread that has ended can leave its address to another. */
    if (thread_faults >= block->thread_faults) {
        block->stack->counted_bytes += faulted;
        block->stack->thread_faults += thread_faults - block->thread_faults;
        block->stack->process_faults += process_faults - block->process_faults;
    }
    block->thread_faults = thread_faults;
    block->process_faults = process_faults;
}

static void note_faults(struct ledger_stack *stack, int64_t since_ns, uint64_t bytes,
                        uint64_t refaulted)
{
    if (!stack->since_ns || since_ns < stack->since_ns)
        stack->since_ns = since_ns;
    stack->faulted_bytes += bytes;
    stack->refaulted_bytes += refaulted;
    if (!process) {
        const uint32_t place = ledger->process_count++;
        process = &ledger->processes[place < LEDGER_PROCESSES ? place : LEDGER_PROCESSES - 1];
        process->id = place < LEDGER_PROCESSES - 1 ? getpid() : 0;
    }
    if (!process->first_ns || since_ns < process->first_ns)
        process->first_ns = since_ns;
    process->last_ns = clock_ns();
    process->faulted_bytes += bytes;
    process->refaulted_bytes += refaulted;
}

void block_note_small(struct ledger_stack *stack, char *start, size_t bytes, int64_t since_ns)
{
    const size_t faulted = less(bytes, residency_absent_bytes(start, bytes));
    const size_t refaulted = smaller(faulted, returned_used_before(start, bytes));
    returned_note_used(start, bytes, 0);
    note_faults(stack, since_ns, faulted, refaulted);
    regions_add(stack, (struct region_counts){.faulted = faulted, .refaulted = refaulted});
    stack->curable_bytes += refaulted;
    stack->later_bytes += was_met(stack) ? faulted - refaulted : 0;
}

static void add_to_regions(struct observed_block *block, size_t faulted, size_t refaulted)
{
    const size_t reserved = smaller(refaulted, block->freed_before);
    const size_t own =
        reserved + (block->kind == BLOCK_MAPPING ? take_freed(refaulted - reserved) : 0);
    block->freed_before -= reserved;
    regions_add(block->stack, (struct region_counts){.faulted = faulted * block->weight,
                                                     .refaulted = own * block->weight});
}

size_t block_count_faults(struct observed_block *block)
{
    const size_t absent = block->absent ? residency_absent_bytes(block->start + block->settled,
                                                                 block->bytes - block->settled)
                                        : 0;
    if (absent == RESIDENCY_UNKNOWN)
        return RESIDENCY_UNKNOWN;
    const size_t faulted = block->absent - smaller(absent, block->absent);
    const size_t reserved = smaller(faulted, block->refault_most);
    /* An allocator gives pages back in one of its mappings, and takes new ones in any. */
    const size_t refaulted =
        reserved + (block->kind == BLOCK_MAPPING ? returned_take(faulted - reserved) : 0);
    if (block->is_later)
        block->stack->later_bytes +=
            (faulted - (block->kind == BLOCK_MAPPING ? 0 : refaulted)) * block->weight;
    if (block->passes_holes)
        block->stack->stranded_bytes += (faulted - refaulted) * block->weight;
    block->refaulted += refaulted;
    block->refault_most -= reserved;
    block->from_returned -= smaller(reserved, block->from_returned);
    block->absent = absent;
    if (faulted) {
        note_faults(block->stack, block->looked_ns, faulted * block->weight,
                    refaulted * block->weight);
        add_to_regions(block, faulted, refaulted);
        if (block->thread) {
            sample_page_size(block, faulted);
            sample_threads(block, faulted);
        }
        set_pending(block, absent);
    }
    block->looked_ns = clock_ns();
    return faulted;
}

void block_look(struct observed_block *block)
{
    /* It is then taken for a reserve, such as a BLAS's buffer. */
    if (block_count_faults(block) == 0) {
        release_refaults(block);
        set_pending(block, 0);
    }
}

static size_t resident_bytes(const struct observed_block *block)
{
    return block->bytes - smaller(block->absent, block->bytes);
}

/* Such pages count as resident. */
static bool is_only_read(const struct observed_block *block)
{
    enum { SAMPLES = 4 };
    char *samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = block->start + block->bytes / (SAMPLES + 1) * (i + 1);
    return residency_fresh_share(samples, SAMPLES) >= 0.5;
}

size_t block_end(struct observed_block *block, bool recyclable)
{
    const size_t if_refault = block->refault_most ? page_size() * block->weight : 0;
    const int64_t since_ns = block->looked_ns;
    block_look(block);
    /* The page with its header came in before the first look, and may be all that it cost. */
    if ((block->kind == BLOCK_MALLOC || block->kind == BLOCK_ALIGNED) &&
        resident_bytes(block) < 2 * page_size())
        note_faults(block->stack, since_ns, page_size() * block->weight, if_refault);
    release_refaults(block);
    set_pending(block, 0);
    if (block->kind == BLOCK_CALLOC && block->thread && resident_bytes(block) >= block->bytes / 2)
        block->stack->only_read = is_only_read(block);
    /* The recycler goes by the block before. */
    const bool is_filled =
        (double)resident_bytes(block) >= FILLED_SHARE_LEAST * (double)block->bytes;
    if (recyclable && !block->settled && !block->stack->only_read && block->kind != BLOCK_MAPPING &&
        is_filled && !block->stack->was_sparse)
        block->stack->curable_bytes += block->refaulted * block->weight;
    block->stack->was_sparse = !is_filled;
    freed_bytes += resident_bytes(block) + block->freed_before;
    return resident_bytes(block);
}

void block_shrink(struct observed_block *block, char *start, size_t bytes)
{
    block_look(block);
    release_refaults(block);
    const size_t resident = resident_bytes(block);
    block->start = start;
    block->settled = 0;
    block->bytes = bytes;
    block->absent = smaller(residency_absent_bytes(start, bytes), bytes);
    returned_add(resident - smaller(resident_bytes(block), resident));
    reserve_refaults(block);
    set_pending(block, block->absent);
}

void block_discard(struct observed_block *block, char *start, size_t bytes)
{
    /* What faulted until now is no refault. For a small part of a vast block, that can wait. */
    if (bytes >= block->bytes / 4)
        block_look(block);
    const size_t absent = residency_absent_bytes(start, bytes);
    if (absent == RESIDENCY_UNKNOWN || absent >= bytes)
        return;
    if (block->thread && !block->stack->sampled_bytes)
        sample_page_size(block, bytes - absent);
    block->absent += bytes - absent;
    if (block->kind == BLOCK_MAPPING) {
        returned_add(bytes - absent);
        freed_bytes += bytes - absent;
    } else {
        block->refault_most += bytes - absent;
        block->freed_before += bytes - absent;
    }
}
