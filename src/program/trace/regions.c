#include "program/trace/tracing.h"

#include "base/sort.h"

#include <stdlib.h>

static double seconds_of(const void *region)
{
    return ((const struct region_cost *)region)->seconds;
}

/* The verdict is that of the run in which it costs most. */
static void add_region(const struct tracing *tracing, struct region_cost *sum,
                       const struct traced_run *run, const struct traced_region *region)
{
    struct period period = WHOLE_RUN;
    period.region = region->name;
    struct run_cost cost = run_cost_of(run, period);
    free(cost.stacks);
    sum->entries += region->entries;
    sum->run_seconds += cost.run_seconds;
    sum->seconds += cost.seconds;
    sum->faulted_bytes += cost.faulted_bytes;
    sum->refaulted_bytes += cost.refaulted_bytes;
    if (cost.is_priced && cost.seconds >= sum->most_seconds) {
        sum->most_seconds = cost.seconds;
        sum->verdict = verdict_on(tracing, &cost);
    }
}

void regions_find(struct tracing *tracing)
{
    json_t *places = json_object();
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        for (size_t i = 0; i < cost->run->region_count; i++) {
            const struct traced_region *region = &cost->run->regions[i];
            if (tracing->period.region && tracing->period.region != region->name)
                continue;
            if (!json_object_get(places, region->name)) {
                json_object_set_new(places, region->name,
                                    json_integer((json_int_t)tracing->region_count));
                APPEND(tracing, region, (struct region_cost){.name = region->name});
            }
            add_region(tracing,
                       &tracing->regions[json_integer_value(json_object_get(places, region->name))],
                       cost->run, region);
        }
    }
    json_decref(places);
    sort_by(tracing->regions, tracing->region_count, sizeof *tracing->regions, seconds_of,
            DESCENDING);
}
