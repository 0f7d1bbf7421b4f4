/* run: one case, and where its time goes. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "lab/gemm/gemm.h"
#include "output/views/views.h"

enum { RUN_TRIALS = 9, PUBLISHED_REPS = 1000 };

/* There is no comparison to settle, so a time limit can only cut the trials short. */
static bool conduct(struct plan *plan, struct schedule schedule, struct error *error)
{
    schedule.most_rounds = plan->settings.most_rounds;
    schedule.choose = choose_all;
    return schedule_run(plan, &schedule, error);
}

static bool prepare(const struct invocation *call, struct plan *plan, struct error *error)
{
    struct settings *settings = &plan->settings;
    if (record_flag(call->options, "quiet")) {
        if (record_has(call->options, "format") || record_has(call->options, "columns") ||
            record_count(call->options, "trials") > 1)
            return MISUSE(error, "-q prints the seconds of one trial alone; it takes no --format, "
                                 "--columns or --trials");
        settings->quiet = true;
        settings->rounds = 1;
        if (!settings->reps)
            settings->reps = PUBLISHED_REPS;
    }
    if (settings->time_limit > 0 && settings->rounds > TRIALS_FOR_INTERVAL) {
        settings->most_rounds = settings->rounds;
        settings->rounds = TRIALS_FOR_INTERVAL;
    }
    return likeness_add_case(call, plan, error);
}

static int run(const struct invocation *call)
{
    struct plan *plan =
        measure_new_plan(call, &experiment_gemm, (struct effort){.rounds = RUN_TRIALS});
    struct error error;
    if (prepare(call, plan, &error))
        return measure(call, plan, NULL, conduct);
    plan_free(plan);
    return command_fail(&error);
}

static const struct option_spec quiet = {
    .name = "quiet", .letter = 'q', .help = "print only the seconds of one trial of -r calls"};
static const struct option_spec *const options[] = {
    &option_like, &option_reps, &option_memory, &quiet, &option_sysroot, MEASURING_OPTIONS, NULL};

const struct command command_run = {
    .name = "run",
    .summary = "How long does this one case take, and where does the time go?",
    .experiment = &experiment_gemm,
    .with_lists = &command_sweep,
    .options = options,
    .main = run,
    .present = view_run,
};
