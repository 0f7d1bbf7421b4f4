#include "program/record/record.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/bare/routines.h"

#include <math.h>
#include <stdlib.h>

static void describe(json_t *record, const struct call_ledger *ledger,
                     const struct ledger_entry *entry)
{
    const struct call_shape *shape = &entry->shape;
    const enum routine_id id = shape->routine % ROUTINE_COUNT;
    record_give_text(record, "routine", text_format("%c%s", shape->type, routine_layouts[id].name));
    record_give_text(record, "type", text_format("%c", shape->type));
    if (shape->library && shape->library <= LEDGER_LIBRARIES)
        record_give_text(
            record, "blas",
            text_format("%.*s", LEDGER_PATH_MOST, ledger->libraries[shape->library - 1].path));
    if (!shape->understood)
        return;
    record_set_real(record, "n", (double)shape->n);
    record_set_real(record, "m", (double)shape->m);
    record_set_real(record, "k", (double)shape->k);
    record_set_real(record, "pad", (double)shape->pad);
    if (routine_takes(id, ARGUMENT_side))
        record_set_text(record, "square", shape->right ? "right" : "left");
    if (routine_takes(id, ARGUMENT_uplo))
        record_set_text(record, "uplo", shape->lower ? "lower" : "upper");
    if (routine_takes(id, ARGUMENT_count))
        record_set_real(record, "batch", (double)shape->batch);
    /* A float's 0.1 is told as 0.1. */
    char *beta =
        text_format("%.*g", shape->type == 's' || shape->type == 'c' ? 7 : 15, shape->beta);
    record_set_real(record, "beta", strtod(beta, NULL));
    free(beta);
    record_set_text(record, "layout", shape->row_major ? "row" : "col");
    record_give_text(record, "trans", text_format("%c%c", shape->trans_a, shape->trans_b));
}

static struct call_counts counts_of(struct profile *profile, const struct call_ledger *ledger,
                                    const struct ledger_entry *entry)
{
    const bool is_known = entry->described && entry->shape.understood;
    const bool measured = entry->finished != 0;
    const double scale = measured ? 1 : (double)NAN;
    json_t *axes = json_pack("{ss}", "routine", "other");
    if (entry->described)
        describe(axes, ledger, entry);
    const char *huge = entry->advised_huge ? "yes" : entry->advised_small ? "no" : "system";
    const struct call_counts counts = {
        .shape = profile_shape(profile, axes, measured),
        .calls = (double)entry->calls,
        .fresh_calls = is_known || !entry->described ? scale * (double)entry->fresh : (double)NAN,
        .ambiguous_calls = scale * (double)entry->overlapped,
        .total_seconds = scale * (double)entry->nanoseconds / 1e9,
        .total_faults = scale * (double)entry->faults,
        .huge_samples = scale * (double)entry->huge_samples,
        .huge_share = scale * (double)entry->huge_millionths / 1e6 / (double)entry->huge_samples,
        .offset = is_known ? scale * (double)entry->page_offset : (double)NAN,
        .threads = is_known && entry->threads > 0 ? scale * (double)entry->threads : (double)NAN,
        .huge = profile_text(profile, is_known && measured ? huge : NULL)};
    json_decref(axes);
    return counts;
}

/* The profile has no other run, so a shape's id is the place of its counts. */
static void add_table(struct profile *profile, struct traced_run *run,
                      const struct call_ledger *ledger, const struct ledger_table *table,
                      const struct traced_shape **shapes)
{
    for (size_t i = 0; table->in_use && i <= LEDGER_SHAPES; i++) {
        if (!table->entries[i].calls)
            continue;
        const struct call_counts counts = counts_of(profile, ledger, &table->entries[i]);
        if (counts.shape->id > run->call_count)
            APPEND(run, call, counts);
        else
            call_counts_add(&run->calls[counts.shape->id - 1], &counts);
        if (shapes && !isnan(counts.total_seconds))
            shapes[i] = counts.shape;
    }
}

const struct traced_shape **shapes_from_ledger(struct profile *profile, struct traced_run *run,
                                               const struct call_ledger *ledger)
{
    const struct traced_shape **shapes =
        heap_array(LEDGER_SHAPES + 1, sizeof(const struct traced_shape *));
    for (size_t i = 0; i < run->call_count; i++)
        run->calls[i].calls = 0;
    add_table(profile, run, ledger, &ledger->measured, shapes);
    add_table(profile, run, ledger, &ledger->counted, NULL);
    char *unseen = NULL;
    for (size_t i = 0; i < UNSEEN_STEMS; i++)
        if (*ledger->unseen[i].name)
            text_add(&unseen, " ", "%.*s", UNSEEN_NAME_MOST, ledger->unseen[i].name);
    run->unseen_routines = profile_text(profile, unseen);
    free(unseen);
    return shapes;
}
