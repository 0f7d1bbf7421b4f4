#include "cmd/profiles.h"

#include "base/record.h"
#include "cmd/measure.h"
#include "program/trace/tracing.h"

#include <stdlib.h>

struct either_reader {
    struct plan_reader of_plan;
    struct profile_reader *of_profile;
    struct profile **profile;
};

static bool add_line(void *context, json_t *line, struct error *error)
{
    struct either_reader *reader = context;
    if (!reader->of_plan.plan && !reader->of_profile &&
        record_is(line, "experiment", PROFILE_NAME)) {
        *reader->profile = *reader->profile ? *reader->profile : profile_new(NULL);
        reader->of_profile = profile_reader_new(*reader->profile);
    }
    return reader->of_profile ? profile_reader_add(reader->of_profile, line, error)
                              : plan_reader_add(&reader->of_plan, line, error);
}

bool saved_file_read(const char *path, struct plan **plan, struct profile **profile,
                     struct error *error)
{
    struct either_reader reader = {.of_plan.known = experiments, .profile = profile};
    struct saved_visitor visitor = {.line = add_line, .context = &reader};
    const bool is_valid = saved_visit(path, &visitor, error);
    if (!reader.of_profile)
        return (*plan = plan_reader_finish(&reader.of_plan, is_valid, visitor.cut_line));
    struct error last;
    const bool is_whole = profile_reader_finish(reader.of_profile, visitor.cut_line, &last);
    if (is_valid && !is_whole)
        error_set(error, last.status, "%s: %s", path, last.message);
    return is_valid && is_whole;
}

/* NULL unless some run has it. */
static const char *region_in(const struct profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->run_count; i++)
        if (run_region(profile->runs[i], name))
            return run_region(profile->runs[i], name)->name;
    return NULL;
}

static struct period period_given(const struct invocation *call, const struct profile *profile)
{
    return (struct period){fmax(0, record_real(call->options, "from")),
                           fmin(INFINITY, record_real(call->options, "to")),
                           region_in(profile, record_text(call->options, "region"))};
}

bool profiles_have_period(const struct invocation *call, const struct profile *profile,
                          struct error *error)
{
    const struct period period = period_given(call, profile);
    if (record_has(call->options, "region") && (period.from > 0 || isfinite(period.to)))
        return MISUSE(error, "a region has no times, so --region takes no --from or --to");
    if (record_has(call->options, "region") && profile->run_count && !period.region)
        return MISUSE(error,
                      "the trace has no region '%.200s'; --table regions lists those that it has",
                      record_text(call->options, "region"));
    if (period.from >= period.to)
        return MISUSE(error, "--from must be before --to");
    double end = NAN;
    for (size_t i = 0; i < profile->run_count; i++) {
        if (!run_is_timed(profile->runs[i]) && (period.from > 0 || isfinite(period.to)))
            return UNSUPPORTED(error, "this trace is of format 1, which has no times; trace the "
                                      "program again for --from and --to");
        end = fmax(end, run_last_tick(profile->runs[i])->seconds);
    }
    return !(period.from >= end) || MISUSE(error, "--from %g is after the end of the trace, at %s",
                                           period.from, view_seconds(end).text);
}

bool profiles_open(const struct invocation *call, FILE *standard, struct destination *to,
                   struct profile_file **file, struct error *error)
{
    *file = NULL;
    if (!destination_open(to, call, &command_trace,
                          tracing_columns(record_text(call->options, "table")), standard, error))
        return false;
    if (!record_has(call->options, "save"))
        return true;
    char *path = saved_name(record_text(call->options, "save"));
    *file = profile_file_open(path, record_flag(call->options, "overwrite"), error);
    free(path);
    if (!*file)
        destination_abandon(to);
    return *file != NULL;
}

void profiles_present(const struct profile *profile, struct period period, struct page *page)
{
    struct tracing tracing = tracing_of(profile, period);
    json_t *words = likeness_arguments(tracing.calls.worst);
    json_array_insert_new(words, 0, json_string(command_diagnose.name));
    json_array_insert_new(words, 0, json_string("gemmfault"));
    tracing_offer_diagnosis(&tracing, words);
    page->result = tracing_result(&tracing);
    json_decref(page->exact);
    page->exact = value_of_spaced(TRACED_AXES " offset threads pid parent");
    view_tracing(&tracing, page);
    tracing_free(&tracing);
}

int profiles_deliver(const struct invocation *call, struct destination *to, struct profile *profile)
{
    struct error error;
    const bool has_period = profiles_have_period(call, profile, &error);
    if (!has_period)
        command_note("%s, so this is about all of it", error.message);
    if (to->is_private)
        privacy_strip_profile(profile);
    struct page page = destination_page(to, NULL, NULL);
    profiles_present(profile, has_period ? period_given(call, profile) : WHOLE_RUN, &page);
    return destination_deliver(to, &page);
}
