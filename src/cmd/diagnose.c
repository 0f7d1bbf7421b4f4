/* diagnose: the cost of faults, their mechanism, and a proven cure. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/diagnose/inquiry.h"
#include "lab/gemm/gemm.h"
#include "lab/measure/measure.h"

#define TIME_LIMIT_DEFAULT 30

static bool prepare(const struct invocation *call, struct plan *plan, struct error *error)
{
    if (!likeness_add_case(call, plan, error))
        return false;
    if (!record_is(plan->cases[0].axes, "writer", "blas"))
        return MISUSE(error,
                      "--writer: diagnose examines the BLAS, and runs the plain writers itself");
    plan->settings.screens = !record_has(call->options, "trials");
    plan->settings.strict_limit = record_has(call->options, "time-limit");
    inquiry_prepare(plan);
    return true;
}

static int diagnose(const struct invocation *call)
{
    struct plan *plan = measure_new_plan(call, &experiment_gemm,
                                         (struct effort){TRIALS_FOR_INTERVAL, TIME_LIMIT_DEFAULT});
    struct error error;
    struct saved *saved = NULL;
    if (prepare(call, plan, &error) &&
        resume_if_asked(call, &plan, &saved, inquiry_is_sound, &error))
        return measure(call, plan, saved, inquiry_conduct);
    plan_free(plan);
    return command_fail(&error);
}

static void present(const struct plan *plan, struct page *page)
{
    struct diagnosis diagnosis = diagnosis_of(plan);
    diagnosis_write(&diagnosis, page->result);
    view_diagnosis(&diagnosis, page);
    diagnosis_free(&diagnosis);
}

static const struct option_spec boundary = {.name = "boundary",
                                            .value_name = "AXIS",
                                            .setting = "boundary",
                                            .kind = OPTION_WORD,
                                            .words = "k size threads",
                                            .help = "find where along it the remedy stops paying"};
static const struct option_spec callers = {
    .name = "callers",
    .setting = "callers",
    .kind = OPTION_INTEGER,
    .least = 1,
    .most = THREADS_MOST,
    .help = "threads that make this call at once, to examine the library's lock"};
static const struct option_spec *const options[] = {
    &callers,         &option_shapes, &option_like,      &boundary,
    &option_language, &option_reps,   &option_memory,    &option_margin,
    &option_sysroot,  &option_resume, MEASURING_OPTIONS, NULL};

const struct command command_diagnose = {
    .name = "diagnose",
    .summary = "Are page faults the problem, by which mechanism, and what cures it here?",
    .experiment = &experiment_gemm,
    .with_lists = &command_sweep,
    .has_roles = true,
    .options = options,
    .main = diagnose,
    .present = present,
};
