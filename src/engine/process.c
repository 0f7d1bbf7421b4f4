#include "engine/process.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "child/supervisor.h"
#include "sys/machine.h"
#include "sys/self.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>

static json_t *unpack_reply(const char *text, bool exited_well, struct error *error)
{
    json_t *reply = text ? json_loads(text, 0, NULL) : NULL;
    const enum status status = (enum status)record_count(reply, "status");
    json_t *sample = NULL;
    if (status != STATUS_OK)
        error_set(error, status, "%s", record_text(reply, "reason"));
    else if (exited_well && reply)
        sample = json_incref(record_get(reply, "sample"));
    else if (exited_well)
        error_set(error, STATUS_FAILED, "the trial exited with status 0, but gave no result");
    json_decref(reply);
    return sample;
}

static json_t *run_as_child(const struct experiment *experiment, const struct trial *trial,
                            struct error *error)
{
    json_t *variables = json_object();
    if (experiment->prepare_environment &&
        !experiment->prepare_environment(trial->axes, variables, error)) {
        json_decref(variables);
        return NULL;
    }
    json_t *settings = json_object();
    settings_write(&trial->settings, settings);
    json_t *request =
        json_pack("{ss so so si}", "experiment", experiment->name, "axes",
                  json_deep_copy(trial->axes), "settings", settings, "reply", REPLY_FILE);
    char *words[] = {text_copy(self_path()), text_copy(TRIAL_COMMAND),
                     heap_require(json_dumps(request, JSON_COMPACT)), NULL};
    char *reply = NULL;
    const struct terms terms = {.input = -1,
                                .output = -1,
                                .timeout = NAN,
                                .memory_cap = NAN,
                                .expendable = true,
                                .reply = &reply};
    struct ending ending;
    const bool exited_well =
        supervise(&(struct child){"the trial", words, variables}, &terms, &ending, error);
    json_t *sample = unpack_reply(reply, exited_well, error);
    free(reply);
    for (size_t i = 0; words[i]; i++)
        free(words[i]);
    json_decref(request);
    json_decref(variables);
    return sample;
}

static json_t *run_here(const struct experiment *experiment, const struct trial *trial,
                        struct error *error)
{
    json_t *sample = json_object();
    if (experiment->run(trial, sample, error))
        return sample;
    json_decref(sample);
    return NULL;
}

json_t *process_run_trial(const struct plan *plan, size_t index, struct error *error)
{
    const struct experiment *experiment = plan->cases[index].experiment;
    const struct trial trial = plan_trial(plan, index);
    return (experiment->supervises ? run_here : run_as_child)(experiment, &trial, error);
}

int process_serve_trial(char *const *arguments, const struct experiment *const *known)
{
    json_t *request = arguments[0] ? json_loads(arguments[0], 0, NULL) : NULL;
    const struct experiment *experiment =
        experiment_find(known, record_text(request, "experiment"));
    const int file = (int)record_count(request, "reply");
    if (!experiment || !experiment->run || experiment->supervises ||
        fcntl(file, F_SETFD, FD_CLOEXEC) != 0) {
        json_decref(request);
        return STATUS_USAGE;
    }
    json_t *machine = machine_read();
    struct trial trial = {
        .axes = record_get(request, "axes"), .settings = settings_none(), .machine = machine};
    settings_read(&trial.settings, record_get(request, "settings"));
    json_t *reply = json_pack("{s{}}", "sample");
    struct error error;
    if (!experiment->run(&trial, record_get(reply, "sample"), &error)) {
        record_set_count(reply, "status", error.status);
        record_set_text(reply, "reason", error.message);
    }
    const int written = json_dumpfd(reply, file, JSON_COMPACT | RECORD_DUMP_FLAGS);
    json_decref(reply);
    json_decref(machine);
    json_decref(request);
    return written == 0 ? STATUS_OK : STATUS_FAILED;
}
