#include "program/record/gather.h"

#include "base/record.h"
#include "program/record/inventory.h"
#include "program/record/shapes.h"
#include "program/run/run.h"

#include <stdlib.h>

void trace_gather(struct plan *plan, const struct listener *listener, json_t *run)
{
    size_t *shape_ids = shapes_from_ledger(plan, listener->ledger);
    record_set_count(run, "programs", listener->ledger->attendance.loaded);
    record_give_text(run, "unobserved", listener_unobserved(listener));
    const size_t index =
        plan_add(plan, &experiment_program, json_pack("{ss}", "candidate", "traced"), NO_CASE);
    case_record(&plan->cases[index], 0, run);
    inventory_add(plan, listener, shape_ids, record_real(run, "seconds"));
    free(shape_ids);
}
