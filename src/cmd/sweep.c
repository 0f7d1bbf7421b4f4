/* sweep: the gemm experiment over lists. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "lab/gemm/gemm.h"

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
    return tabulate(call, presets);
}

static const struct option_spec preset = {.name = "preset",
                                          .setting = "preset",
                                          .kind = OPTION_WORD,
                                          .words = "classic",
                                          .help = "lists that other options override"};
static const struct option_spec *const options[] = {
    &preset, &option_shapes, &option_like, &option_reps, &option_memory, TABLE_OPTIONS, NULL};

const struct command command_sweep = {
    .name = "sweep",
    .summary = "The same as run over lists, with a verdict on each difference.",
    .experiment = &experiment_gemm,
    .takes_lists = true,
    .options = options,
    .main = sweep,
    .present = view_sweep,
};
