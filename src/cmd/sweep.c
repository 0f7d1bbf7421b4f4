/* sweep: the gemm experiment over lists. */
#include "base/record.h"
#include "blas/blas.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "lab/gemm/gemm.h"
#include "lab/sweep/answer.h"

#include <stdlib.h>

/* The builds that can run most threads, each once, and those with 64-bit integers only in need. */
static json_t *libraries_to_ask(const struct invocation *call)
{
    json_t *builds = probe_builds(call);
    json_t *names = json_array();
    json_t *paths = json_array();
    for (int pass = 0; pass < 2 && !json_array_size(names); pass++) {
        for (size_t i = 0; i < json_array_size(builds); i++) {
            const json_t *build = json_array_get(builds, i);
            const bool usual = !record_is(build, "blas_threading", "serial") &&
                               record_count(build, "blas_integer_bits") != 64;
            if (record_has(build, "reason") || !(usual || pass) ||
                array_holds(paths, record_text(build, "blas_path")))
                continue;
            array_add_once(paths, record_text(build, "blas_path"));
            array_add_once(names, record_text(build, "name"));
        }
    }
    json_decref(paths);
    json_decref(builds);
    return names;
}

static void ask_about_prefault(const struct invocation *call, struct presets *presets)
{
    json_t *libraries = json_object_get(call->lists, "blas") ? NULL : libraries_to_ask(call);
    if (json_array_size(libraries))
        json_object_set(presets->lists, "blas", libraries);
    json_decref(libraries);
    json_object_update_missing_new(presets->lists,
                                   json_pack("{s[s] s[s] s[ii] s[ii] s[ss] s[ss] s[sss]}", "type",
                                             "d", "threads", "max", "k", 32, 256, "beta", 0, 1,
                                             "huge", "no", "yes", "start", "fresh", "resident",
                                             "prefault", "none", "parallel", "guarded"));
    presets->time_limit = 120;
    presets->trial_seconds = 0.018;
}

static int sweep(const struct invocation *call)
{
    struct presets presets;
    struct error error;
    if (!likeness_presets(call, &presets, &error))
        return command_fail(&error);
    /* In the order of the published tables that docs/figures.md cites. */
    if (record_is(call->options, "preset", "classic"))
        json_object_update_new(presets.lists,
                               json_pack("{s[si] s[ii] s[ss] s[ss]}", "threads", "max", 1, "k", 32,
                                         1024, "huge", "yes", "no", "prefault", "none", "memset"));
    if (record_is(call->options, "preset", "prefault"))
        ask_about_prefault(call, &presets);
    /* Left to themselves, OpenBLAS runs a thread on each CPU, and BLIS only one. */
    bool threads_are_set = record_has(presets.lists, "shapes");
    for (const char *const *name = blas_thread_variables; *name; name++)
        threads_are_set |= getenv(*name) != NULL;
    if (json_array_size(json_object_get(call->lists, "blas")) > 1 && !threads_are_set)
        json_object_update_missing_new(presets.lists, json_pack("{s[s]}", "threads", "max"));
    return tabulate(call, presets);
}

static void present(const struct plan *plan, struct page *page)
{
    if (record_is(plan->recorded, "preset", "prefault") && !page->request.pivot &&
        !page->columns_chosen && !record_has(plan->header, "invocations"))
        page->request.pivot = value_of_spaced("start prefault");
    struct answer answer = answer_of(plan);
    answer_write(&answer, page->result);
    view_answer(&answer, page);
    answer_free(&answer);
}

static const struct option_spec preset = {.name = "preset",
                                          .setting = "preset",
                                          .kind = OPTION_WORD,
                                          .words = "classic prefault",
                                          .help = "lists that other options override"};
static const struct option_spec *const options[] = {
    &preset, &option_shapes, &option_like, &option_reps, &option_memory, TABLE_OPTIONS, NULL};

const struct command command_sweep = {
    .name = "sweep",
    .summary = "The same as run over lists, with the rule for where a change pays.",
    .experiment = &experiment_gemm,
    .takes_lists = true,
    .options = options,
    .main = sweep,
    .choose = rules_choose,
    .present = present,
};
