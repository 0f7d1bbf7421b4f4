#include "program/record/record.h"

#include "base/bare/clock.h"
#include "base/record.h"
#include "base/text.h"
#include "child/environment.h"
#include "inside/shared/variables.h"
#include "program/run/run.h"

#include <stdlib.h>

bool listener_open(struct listener *listener, uint64_t measured_bytes, json_t *variables,
                   struct error *error)
{
    if (!filter_trial(variables, error))
        return FAIL(error, "cannot trace here: %s", error->message);
    struct call_ledger *ledger =
        sharing_create(LEDGER_VARIABLE, sizeof *ledger, LEDGER_MAGIC, variables, error);
    struct site_ledger *sites =
        ledger ? sharing_create(SITES_VARIABLE, sizeof *sites, SITES_MAGIC, variables, error)
               : NULL;
    if (!sites)
        return false;
    *listener = (struct listener){.ledger = ledger, .sites = sites};
    ledger->measured_bytes = measured_bytes;
    ledger->start_ns = clock_ns();
    return environment_preload_module(variables, SITES_LIBRARY, error) &&
           environment_preload_module(variables, PRELOAD_LIBRARY, error);
}

char *listener_unobserved(const struct listener *listener)
{
    const struct call_ledger *ledger = listener->ledger;
    char *missed = sharing_missed(&ledger->program_counts);
    if (missed)
        return missed;
    const struct unhooked_routine unhooked = ledger->unhooked;
    const unsigned library = unhooked.library;
    const enum unhooked why = unhooked.why;
    if (why == HOOKED)
        return NULL;
    const bool named = library && library <= LEDGER_LIBRARIES;
    return text_format("calls into %.*s may be missing, because %s", LEDGER_PATH_MOST,
                       named ? ledger->libraries[library - 1].path : "a library",
                       unhooked_reason(why));
}

void profile_record(struct plan *plan, const struct listener *listener, json_t *run)
{
    size_t *shape_ids = shapes_from_ledger(plan, listener->ledger);
    record_set_count(run, "programs", listener->ledger->program_counts.loaded);
    record_give_text(run, "unobserved", listener_unobserved(listener));
    const size_t index =
        plan_add(plan, &experiment_program, json_pack("{ss}", "candidate", "traced"), NO_CASE);
    case_record(&plan->cases[index], 0, run);
    inventory_add(plan, listener, shape_ids, record_real(run, "seconds"));
    free(shape_ids);
}
