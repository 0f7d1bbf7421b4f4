/* diagnose: the cost of faults, their mechanism, and a proven cure. */
#include "base/record.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "lab/diagnose/diagnosis.h"
#include "lab/diagnose/inquiry.h"
#include "lab/gemm/gemm.h"
#include "lab/measure/measure.h"

#include <string.h>

#define TIME_LIMIT_DEFAULT 30

static bool remedy_suits(const struct plan *plan, struct error *error)
{
    json_t *given = json_copy(plan->cases[0].axes);
    variant_leave_arena(given);
    json_t *axes = json_copy(given);
    const bool suits = variant_read_named(plan->settings.named_remedy, axes, error) &&
                       (!json_equal(axes, given) || MISUSE(error, "the case has that already")) &&
                       (!record_is(axes, "prefault", "memset") || record_real(axes, "beta") == 0 ||
                        MISUSE(error, "memset would destroy a C that beta needs"));
    json_decref(axes);
    json_decref(given);
    return suits || MISUSE(error, "--remedy: %s", error->message);
}

static bool questions_suit(struct plan *plan, struct error *error)
{
    struct settings *settings = &plan->settings;
    const struct shape shape = shape_of(plan->cases[0].axes);
    const char *name = routine_layouts[shape.routine].name;
    if (settings->boundary && strcmp(settings->boundary, "k") == 0 && !shape_has_own_k(&shape))
        return MISUSE(error, "--boundary k: the k of %s is the size of A; walk along size", name);
    if (!guard_is_asked(plan))
        return !settings->named_remedy || remedy_suits(plan, error);
    if (settings->named_remedy && strcmp(settings->named_remedy, GUARD_REMEDY) != 0)
        return MISUSE(error, "--for library has its own --remedy, " GUARD_REMEDY);
    settings->named_remedy = GUARD_REMEDY;
    return shape_takes(&shape, ARGUMENT_beta) ||
           MISUSE(error, "--for library: %s works in place, so it never meets a fresh output",
                  name);
}

static bool prepare(const struct invocation *call, struct plan *plan, struct error *error)
{
    if (!likeness_add_case(call, plan, error))
        return false;
    if (!record_is(plan->cases[0].axes, "writer", "blas"))
        return MISUSE(error,
                      "--writer: diagnose examines the BLAS, and runs the plain writers itself");
    /* Those of a resumed plan were checked against its own case. */
    if (!record_flag(call->options, "resume") && !questions_suit(plan, error))
        return false;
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
static const struct option_spec remedy = {
    .name = "remedy",
    .value_name = "AXIS=VALUE,...",
    .setting = "named_remedy",
    .kind = OPTION_TEXT,
    .form = "AXIS=VALUE, with commas between several",
    .help = "the remedy to confirm and walk, in place of the best"};
static const struct option_spec callers = {
    .name = "callers",
    .setting = "callers",
    .kind = OPTION_INTEGER,
    .least = 1,
    .most = THREADS_MOST,
    .help = "threads that make this call at once, to examine the library's lock"};
static const struct option_spec *const options[] = {&callers,          &option_shapes,
                                                    &option_like,      &boundary,
                                                    &remedy,           &option_for,
                                                    &option_language,  &option_reps,
                                                    &option_memory,    &option_margin,
                                                    &option_sysroot,   &option_resume,
                                                    MEASURING_OPTIONS, NULL};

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
