/* info: the machine's settings, and which features work here. */
#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "cmd/destination.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "engine/table.h"
#include "lab/contend/contend.h"
#include "lab/gemm/gemm.h"
#include "lab/gpu/gpu.h"
#include "lab/ipi/ipi.h"
#include "lab/measure/measure.h"
#include "output/views/views.h"
#include "sys/files.h"
#include "sys/installed.h"

#include <stdlib.h>
#include <string.h>

/* A feature is available if a tiny trial that uses it succeeds, and reports `evidence`. */
static const struct feature {
    const char *name;
    const struct experiment *experiment;
    const char *axis, *value;
    const char *evidence, *without;
} features[] = {
    {"blas", &experiment_gemm, .axis = "writer", .value = "blas"},
    {"huge-pages", &experiment_gemm, .axis = "huge", .value = "yes"},
    {"hugetlb", &experiment_gemm, .axis = "huge", .value = "hugetlb"},
    {"populate", &experiment_gemm, .axis = "prefault", .value = "populate"},
    {"shm", &experiment_gemm, .axis = "alloc", .value = "shm"},
    {"numa-policy", &experiment_gemm, .axis = "numa", .value = "interleave"},
    {"page-nodes", &experiment_gemm, .axis = "numa", .value = "default", .evidence = "nodes",
     .without = "the kernel refuses move_pages"},
    {"huge-share", &experiment_gemm, .axis = "huge", .value = "system", .evidence = "huge_share",
     .without = "/proc/self/smaps cannot be read"},
    {"tlb-interrupts", &experiment_gemm, .axis = "huge", .value = "system", .evidence = "tlb_ipis",
     .without = "/proc/interrupts has no line for TLB shootdowns"},
    {"compaction-stalls", &experiment_gemm, .axis = "huge", .value = "system",
     .evidence = "compaction_stalls", .without = "/proc/vmstat has no compact_stall"},
    {"mitigate-ssb", &experiment_gemm, .axis = "mitigate", .value = "ssb"},
    {"mitigate-ib", &experiment_gemm, .axis = "mitigate", .value = "ib"},
    {"jemalloc", &experiment_gemm, .axis = "preload", .value = "jemalloc"},
    {"mimalloc", &experiment_gemm, .axis = "preload", .value = "mimalloc"},
    {"tcmalloc", &experiment_gemm, .axis = "preload", .value = "tcmalloc"},
    {"blas-internal", &experiment_contend, .axis = "alloc", .value = "blas-internal"},
    {"membarrier", &experiment_ipi, .axis = "method", .value = "adaptive"},
    {"gpu", &experiment_gpu, .axis = "alloc", .value = "bins"},
};

static void add_probes(const struct invocation *call, struct plan *plan)
{
    for (const struct feature *feature = features; feature < features + LENGTH(features);
         feature++) {
        const size_t index = probe_add(plan, feature->experiment, feature->axis, feature->value);
        json_t *axes = plan->cases[index].axes;
        json_object_update_existing(axes, call->options);
        if (record_is(axes, "writer", "blas"))
            record_set_text(axes, "threads", "auto");
    }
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
        record_give(result, "blas",
                    row_is_ok(probe) ? json_copy(plan->cases[index].facts) : json_null());
    json_decref(probe);

    return row;
}

/* Takes over `found`. */
static void present_library(struct page *page, const char *name, json_t *found)
{
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(found); i++)
        text_add(&text, i == 1 ? "; also found: " : ", ", "%s", array_text(found, i));
    char *label = text_format("default %s", name);
    page_fact(page, label, "%s", text ? text : "none was found");
    json_object_set_new(record_get(page->result, "libraries"), name, found);
    free(label);
    free(text);
}

static void present_builds(struct page *page, json_t *builds)
{
    record_give(page->result, "builds", builds);
    if (json_array_size(builds))
        page_text(page, "These are the builds of a BLAS, by the short names that --blas takes.");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const json_t *build = json_array_get(builds, i);
        char *text = library_description(build);
        page_fact(page, record_text(build, "name"), "%s%s",
                  text ? "" : "unavailable: ", text ? text : record_text(build, "reason"));
        free(text);
    }
}

static void present_libraries(struct page *page, const json_t *builds)
{
    record_give(page->result, "libraries", json_object());
    json_t *found = installed_blas();
    for (size_t i = 0; i < json_array_size(builds); i++)
        array_add_once(found, record_text(json_array_get(builds, i), "file"));
    present_library(page, "blas", installed_blas());
    json_object_set_new(record_get(page->result, "libraries"), "blas", found);
    for (size_t i = 0; installed_malloc_name(i); i++)
        present_library(page, installed_malloc_name(i), installed_malloc(installed_malloc_name(i)));
}

/* Takes over `builds`, which is NULL for a machine that is only described. */
static void present(const struct plan *plan, json_t *builds, struct page *page)
{
    json_t *rows = record_get(page->result, "rows");
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(rows, feature_row(plan, i, page->result));
    view_machine(page, plan_machine(plan));
    if (record_has(page->result, "blas"))
        view_blas(page, record_get(page->result, "blas"));
    if (builds) {
        present_libraries(page, builds);
        present_builds(page, builds);
    }
    page->concluding = true;
    char *available = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (row_is_ok(json_array_get(rows, i)))
            text_add(&available, ", ", "%s", record_text(json_array_get(rows, i), "feature"));
    page_text(page, "Available: %s.",
              available    ? available
              : sys_root() ? "unknown, since nothing can be tried in a saved tree"
                           : "nothing");
    free(available);
    page->concluding = false;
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
    if (!destination_open(&to, call, call->command, value_of_spaced(columns), stdout, &error))
        return command_fail(&error);
    struct plan *plan = measure_new_plan(call, &experiment_gemm, (struct effort){.rounds = 1});
    add_probes(call, plan);
    interrupts_defer();
    double bytes;
    for (size_t i = 0; sys_root() && i < plan->count; i++)
        plan_check(plan, i, &bytes);
    if (!sys_root())
        schedule_run(plan, &(struct schedule){.rounds = 1}, &error);
    json_t *builds = sys_root() ? NULL : probe_builds(call);
    if (interrupt_received())
        command_die_of(interrupt_received());
    if (to.is_private)
        privacy_strip_plan(plan);
    struct page page = destination_page(&to, plan->experiment, table_start(plan));
    record_set_text(page.result, "experiment", NULL);
    json_object_del(page.result, "settings");

    present(plan, builds, &page);
    page.shows_machine = true;
    plan_free(plan);
    return destination_deliver(&to, &page);
}

static const struct option_spec *const options[] = {
    &axis_blas, &option_sysroot, &option_format, &option_private, &option_output, NULL};

const struct command command_info = {
    .name = "info",
    .summary = "What is this machine set to, and what is unavailable here, and why?",
    .options = options,
    .main = info,
};
