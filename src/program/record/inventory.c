#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"
#include "base/text.h"
#include "program/profile/profile.h"
#include "program/record/record.h"
#include "program/trace/tracing.h"
#include "sys/bare/region.h"
#include "sys/rank.h"

#include <stdlib.h>

enum { STACKS_MOST = 400, LINKED_MOST = 200 };

struct chosen {
    const struct ledger_stack *stack;
    double bytes;
    json_t *row_ids;
};

static double pending_bytes(const struct ledger_stack *stack)
{
    return fmax(0, (double)stack->pending_bytes);
}

static double bytes_of(const void *chosen)
{
    return ((const struct chosen *)chosen)->bytes;
}

/* Those that were used, costliest first. The caller frees the array and each one's ids. */
static struct chosen *list_stacks(const struct site_ledger *ledger, const size_t *shape_ids,
                                  size_t *count)
{
    json_t **ids = heap_array(LEDGER_STACKS + 1, sizeof(json_t *));
    for (const struct ledger_link *link = ledger->links; link < ledger->links + LEDGER_LINKS;
         link++) {
        const uint32_t shape = link->shape;
        const uint32_t stack = link->stack;
        if (!link->described || shape > LEDGER_SHAPES || stack >= LEDGER_STACKS ||
            !shape_ids[shape])
            continue;
        ids[stack] = ids[stack] ? ids[stack] : json_array();
        json_array_append_new(ids[stack], json_integer((json_int_t)shape_ids[shape]));
    }
    struct chosen *all = heap_array(LEDGER_STACKS + 1, sizeof *all);
    *count = 0;
    for (size_t i = 0; i <= LEDGER_STACKS; i++) {
        const struct ledger_stack *stack = &ledger->stacks[i];
        /* Reading an entry that is not in use would fault it in. */
        if (i < LEDGER_STACKS && !ledger->stack_hashes[i] && !ids[i])
            continue;
        const double bytes = (double)stack->faulted_bytes + pending_bytes(stack) +
                             (double)stack->import_faults * (double)page_size();
        if (bytes > 0 || ids[i])
            all[(*count)++] = (struct chosen){
                .stack = stack, .bytes = bytes, .row_ids = ids[i] ? ids[i] : json_array()};
    }
    free(ids);
    sort_by(all, *count, sizeof *all, bytes_of, DESCENDING);
    return all;
}

static void add_to(json_t *sample, const char *key, double value)
{
    record_set_real(sample, key, fmax(0, record_real(sample, key)) + value);
}

static void add_counts(json_t *sample, const struct ledger_stack *stack)
{
    add_to(sample, "faulted_bytes", (double)stack->faulted_bytes);
    add_to(sample, "refaulted_bytes", (double)stack->refaulted_bytes);
    add_to(sample, "curable_bytes", (double)stack->curable_bytes);
    add_to(sample, "pending_bytes", pending_bytes(stack));
    add_to(sample, "blocks", (double)stack->blocks);
    add_to(sample, "import_faults", (double)stack->import_faults);
    if (stack->blocks) {
        record_set_real(sample, "bytes_min",
                        fmin(record_real(sample, "bytes_min"), (double)stack->bytes_min));
        record_set_real(sample, "bytes_max",
                        fmax(record_real(sample, "bytes_max"), (double)stack->bytes_max));
    }
}

/* Takes over `sample`. */
static void add_stack(struct plan *plan, json_t *frames, const char *kind, json_t *row_ids,
                      json_t *sample)
{
    const size_t index = plan_add(
        plan, &experiment_stack,
        json_pack("{sO? ss sO?}", "frames", frames, "kind", kind, "row_ids", row_ids), NO_CASE);
    case_record(&plan->cases[index], 0, sample);
    json_decref(sample);
}

static void add_named(struct plan *plan, const struct chosen *chosen, json_t *frames)
{
    static const char *const kinds[] = {[BLOCK_MALLOC] = "malloc",
                                        [BLOCK_CALLOC] = "calloc",
                                        [BLOCK_MAPPING] = "mmap",
                                        [BLOCK_NONE] = "call"};
    const struct ledger_stack *stack = chosen->stack;
    json_t *sample = json_object();
    add_counts(sample, stack);
    record_set_real(sample, "huge_share", (double)stack->huge_bytes / (double)stack->sampled_bytes);
    record_set_real(sample, "faults_per_page",
                    (double)stack->process_faults * (double)page_size() /
                        (double)stack->counted_bytes);
    if (stack->process_faults)
        record_set_real(sample, "faulting_threads",
                        (double)stack->process_faults / fmax(1, (double)stack->thread_faults));
    add_stack(plan, frames, kinds[stack->kind % LENGTH(kinds)], chosen->row_ids, sample);
}

/* The costliest are named, and those of BLAS calls; the rest are summed without frames. */
static void add_stacks(struct plan *plan, const struct site_ledger *ledger, const size_t *shape_ids,
                       size_t inventory)
{
    size_t count;
    struct chosen *all = list_stacks(ledger, shape_ids, &count);
    const struct ledger_stack **stacks = heap_array(count, sizeof(const struct ledger_stack *));
    json_t *rest = json_object();
    size_t named = 0;
    for (size_t i = 0; i < count; i++) {
        if (named < STACKS_MOST + (json_array_size(all[i].row_ids) ? LINKED_MOST : 0)) {
            stacks[named] = all[i].stack;
            all[named++] = all[i];
        } else {
            add_counts(rest, all[i].stack);
            json_decref(all[i].row_ids);
        }
    }
    char *unresolved = NULL;
    json_t *frames = frames_resolve(ledger, stacks, named, &unresolved);
    record_give_text(plan->cases[inventory].facts, "unresolved", unresolved);
    for (size_t i = 0; i < named; i++) {
        add_named(plan, &all[i], json_array_get(frames, i));
        json_decref(all[i].row_ids);
    }
    if (json_object_size(rest))
        add_stack(plan, NULL, "malloc", NULL, json_incref(rest));
    json_decref(rest);
    json_decref(frames);
    free(stacks);
    free(all);
}

/* How many processes were faulting at the time of an average faulted byte. */
static double process_concurrency(const struct site_ledger *ledger)
{
    const size_t count =
        ledger->process_count < LEDGER_PROCESSES ? ledger->process_count : LEDGER_PROCESSES;
    double bytes = 0;
    double bytes_in_turn = 0;
    for (const struct ledger_process *own = ledger->processes; own < ledger->processes + count;
         own++) {
        const double first = (double)own->first_ns;
        const double last = (double)own->last_ns;
        double meanwhile = 0;
        for (const struct ledger_process *other = ledger->processes;
             other < ledger->processes + count; other++) {
            const double overlap =
                fmin(last, (double)other->last_ns) - fmax(first, (double)other->first_ns);
            if (overlap > 0)
                meanwhile += fmin((double)own->faulted_bytes,
                                  (double)other->faulted_bytes * overlap /
                                      ((double)other->last_ns - (double)other->first_ns));
        }
        bytes += (double)own->faulted_bytes;
        bytes_in_turn +=
            (double)own->faulted_bytes / fmax(1, meanwhile / (double)own->faulted_bytes);
    }
    return fmax(1, bytes / bytes_in_turn);
}

/* Enough to be worth pricing, or perhaps so. */
static bool has_huge_pages(const struct site_ledger *ledger)
{
    double bytes = 0;
    for (size_t i = 0; i < LEDGER_STACKS; i++) {
        const struct ledger_stack *stack = &ledger->stacks[i];
        if (ledger->stack_hashes[i])
            bytes += pending_bytes(stack) +
                     (double)stack->faulted_bytes *
                         fmax(0, (double)stack->huge_bytes / (double)stack->sampled_bytes);
    }
    return bytes > 0x1p26;
}

static json_t *unseen_routines(const struct call_ledger *ledger)
{
    json_t *names = json_array();
    for (size_t i = 0; i < UNSEEN_STEMS; i++)
        if (*ledger->unseen[i].name)
            json_array_append_new(names, value_taking_text(text_format("%.*s", UNSEEN_NAME_MOST,
                                                                       ledger->unseen[i].name)));
    return names;
}

void inventory_add(struct plan *plan, const struct listener *listener, const size_t *shape_ids,
                   double run_seconds)
{
    const struct site_ledger *ledger = listener->sites;
    json_t *axes = experiment_defaults(&experiment_inventory);
    record_set_real(axes, "rank", job_rank() ? strtod(job_rank(), NULL) : (double)NAN);
    record_set_text(axes, "host", record_text(plan_machine(plan), "host"));
    json_t *sample = json_object();
    const struct prices prices =
        prices_measure(run_seconds, has_huge_pages(ledger), calls_read_with_threads(plan));
    record_set_real(sample, "read_first_seconds_per_gib", prices.read_first);
    record_set_real(sample, "small_seconds_per_gib", prices.small);
    record_set_real(sample, "huge_seconds_per_gib", prices.huge);
    record_set_real(sample, "yield_seconds", (double)ledger->yields * prices.yield);
    record_set_real(sample, "startup_faults", (double)ledger->startup_faults);
    record_set_real(sample, "process_concurrency", process_concurrency(ledger));
    record_set_real(sample, "observers", (double)ledger->observers);
    record_set_real(sample, "abstainers", (double)ledger->abstainers);
    record_set_flag(sample, "in_workers", ledger->in_workers);
    record_set_flag(sample, "sampled", ledger->sampled);
    record_give(sample, "unseen_routines", unseen_routines(listener->ledger));
    const size_t index = plan_add(plan, &experiment_inventory, axes, NO_CASE);
    case_record(&plan->cases[index], 0, sample);
    json_decref(sample);
    add_stacks(plan, ledger, shape_ids, index);
}
