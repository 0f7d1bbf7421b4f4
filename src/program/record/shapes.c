#include "program/record/record.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/bare/routines.h"
#include "program/profile/profile.h"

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
    if (!entry->finished)
        return;
    record_set_count(record, "offset", entry->page_offset);
    if (entry->threads > 0)
        record_set_real(record, "threads", (double)entry->threads);
    record_set_text(record, "huge",
                    entry->advised_huge    ? "yes"
                    : entry->advised_small ? "no"
                                           : "system");
}

static json_t *entry_record(const struct call_ledger *ledger, const struct ledger_entry *entry)
{
    json_t *record = json_pack("{ss}", "routine", "other");
    if (entry->described)
        describe(record, ledger, entry);
    record_set_count(record, "calls", entry->calls);
    if (entry->finished) {
        record_set_real(record, "total_seconds", (double)entry->nanoseconds / 1e9);
        record_set_count(record, "total_faults", entry->faults);
        record_set_count(record, "ambiguous_calls", entry->overlapped);
        record_set_count(record, "huge_samples", entry->huge_samples);
        record_set_real(record, "huge_share",
                        (double)entry->huge_millionths / 1e6 / (double)entry->huge_samples);
        if (!entry->described || entry->shape.understood)
            record_set_count(record, "fresh_calls", entry->fresh);
    }
    return record;
}

static void tally_table(json_t *totals, const struct call_ledger *ledger,
                        const struct ledger_table *table)
{
    for (const struct ledger_entry *entry = table->entries;
         table->in_use && entry <= &table->entries[LEDGER_SHAPES]; entry++)
        if (entry->calls)
            totals_add(totals, entry_record(ledger, entry));
}

size_t *shapes_from_ledger(struct plan *plan, const struct call_ledger *ledger)
{
    json_t *totals = json_object();
    tally_table(totals, ledger, &ledger->measured);
    tally_table(totals, ledger, &ledger->counted);
    totals_into_plan(totals, plan);
    size_t *ids = heap_array(LEDGER_SHAPES + 1, sizeof *ids);
    for (size_t i = 0; ledger->measured.in_use && i <= LEDGER_SHAPES; i++) {
        if (!ledger->measured.entries[i].calls)
            continue;
        json_t *record = entry_record(ledger, &ledger->measured.entries[i]);
        ids[i] = totals_id(totals, record);
        json_decref(record);
    }
    json_decref(totals);
    return ids;
}
