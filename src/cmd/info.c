/* info: the machine's settings, and which features work here. */
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "engine/table.h"
#include "experiment/axes.h"
#include "experiment/experiments.h"
#include "experiment/gemm/gemm.h"
#include "sys/files.h"
#include "view/machine.h"

#include <stdlib.h>
#include <string.h>

/* A feature is available if a tiny trial that uses it succeeds, and reports `evidence`. */
static const struct feature {
    const char *name;
    const struct experiment *experiment;
    const char *axis, *value;
    const char *evidence, *without;
} features[] = {
    {"blas", &experiment_gemm, "writer", "blas", NULL, NULL},
    {"huge-pages", &experiment_gemm, "huge", "yes", NULL, NULL},
    {"hugetlb", &experiment_gemm, "huge", "hugetlb", NULL, NULL},
    {"populate", &experiment_gemm, "prefault", "populate", NULL, NULL},
    {"shm", &experiment_gemm, "alloc", "shm", NULL, NULL},
    {"numa-policy", &experiment_gemm, "numa", "interleave", NULL, NULL},
    {"page-nodes", &experiment_gemm, "numa", "default", "nodes", "the kernel refuses move_pages"},
    {"huge-share", &experiment_gemm, "huge", "system", "huge_share",
     "/proc/self/smaps cannot be read"},
    {"tlb-interrupts", &experiment_gemm, "huge", "system", "tlb_ipis",
     "/proc/interrupts has no line for TLB shootdowns"},
    {"compaction-stalls", &experiment_gemm, "huge", "system", "compaction_stalls",
     "/proc/vmstat has no compact_stall"},
    {"mitigate-ssb", &experiment_gemm, "mitigate", "ssb", NULL, NULL},
    {"mitigate-ib", &experiment_gemm, "mitigate", "ib", NULL, NULL},
    {"jemalloc", &experiment_gemm, "preload", "jemalloc", NULL, NULL},
    {"mimalloc", &experiment_gemm, "preload", "mimalloc", NULL, NULL},
    {"tcmalloc", &experiment_gemm, "preload", "tcmalloc", NULL, NULL},
    {"blas-internal", &experiment_contend, "alloc", "blas-internal", NULL, NULL},
    {"membarrier", &experiment_ipi, "method", "adaptive", NULL, NULL},
    {"gpu", &experiment_gpu, "alloc", "bins", NULL, NULL},
};

static void add_probes(const struct invocation *call, struct plan *plan)
{
    json_t *tiny = json_pack("{si si si si si ss}", "busy", 0, "n", 64, "m", 64, "k", 8, "threads",
                             1, "writer", "own");
    for (size_t i = 0; i < LENGTH(features); i++) {
        json_t *axes = experiment_defaults(features[i].experiment);
        json_object_update_existing(axes, tiny);
        json_object_update_existing(axes, call->options);
        record_set_text(axes, features[i].axis, features[i].value);
        if (record_is(axes, "writer", "blas"))
            record_set_text(axes, "threads", "auto");
        plan_add(plan, features[i].experiment, axes,
                 json_pack("{si sf}", "reps", 1, "seconds", 0.001), NO_CASE);
    }
    json_decref(tiny);
}

/* NULL if it is available. */
static const char *obstacle(const struct feature *feature, const json_t *row, const json_t *machine)
{
    if (!row_is_ok(row))
        return record_text(row, "reason");
    if (feature->evidence && !record_has(row, feature->evidence))
        return feature->without;
    return gemm_huge_shortfall(row, machine);
}

static json_t *feature_row(const struct plan *plan, size_t index, json_t *result)
{
    const struct feature *feature = &features[index];
    const json_t *machine = plan_machine(plan);
    json_t *probe = table_lone_row(plan, index);
    const char *reason = obstacle(feature, probe, machine);
    if (sys_root() && plan->cases[index].status == STATUS_OK) {
        const bool forbidden =
            record_is(probe, "huge", "yes") && record_is(machine, "thp_enabled", "never");
        reason = forbidden ? "the THP mode is never" : NULL;
    }
    json_t *row =
        json_pack("{sI ss ss so}", "id", (json_int_t)index + 1, "feature", feature->name, "status",
                  reason ? "unsupported" : "ok", "reason", value_of_text(reason));
    if (sys_root() && !reason) { /* Nothing can be tried on a machine that is only described. */
        json_decref(row);
        row = NULL;
    }
    if (!index)
        json_object_set_new(result, "blas",
                            row_is_ok(probe) ? json_copy(plan->cases[index].facts) : json_null());
    json_decref(probe);

    return row;
}

static void present(const struct plan *plan, struct page *page)
{
    json_t *rows = json_object_get(page->result, "rows");
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(rows, feature_row(plan, i, page->result));
    view_machine(page, plan_machine(plan));
    if (record_has(page->result, "blas"))
        view_blas(page, json_object_get(page->result, "blas"));
    char *available = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (row_is_ok(json_array_get(rows, i)))
            text_add(&available, ", ", "%s", record_text(json_array_get(rows, i), "feature"));
    page_text(page, "Available: %s.",
              available    ? available
              : sys_root() ? "unknown, since nothing can be tried in a saved tree"
                           : "nothing");
    free(available);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!row_is_ok(row))
            page_fact(page, record_text(row, "feature"), "unavailable: %s",
                      record_text(row, "reason"));
    }
}

static int info(const struct invocation *call)
{
    static const char columns[] = "id feature status reason";
    struct destination to;
    struct error error;
    if (!destination_open(&to, call, value_of_spaced(columns), stdout, &error))
        return command_fail(&error);
    struct plan *plan = measure_new_plan(call, &experiment_gemm, (struct effort){.rounds = 1});
    add_probes(call, plan);
    interrupts_defer();
    double bytes;
    for (size_t i = 0; sys_root() && i < plan->count; i++)
        plan_check(plan, i, &bytes);
    if (!sys_root())
        schedule_run(plan, &(struct schedule){.rounds = 1}, &error);
    if (interrupt_received())
        command_die_of(interrupt_received());
    struct page page = destination_page(&to, table_start(plan));
    record_set_text(page.result, "experiment", NULL);
    json_object_del(page.result, "settings");

    present(plan, &page);
    page.shows_machine = true;
    plan_free(plan);
    return destination_deliver(&to, &page);
}

static const struct option_spec *const options[] = {&axis_blas, &option_sysroot, &option_format,
                                                    &option_output, NULL};

const struct command command_info = {
    .name = "info",
    .summary = "What is this machine set to, and what is unavailable here, and why?",
    .options = options,
    .main = info,
};
