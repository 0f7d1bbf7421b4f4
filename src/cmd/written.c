#include "cmd/command.h"

#include "base/record.h"
#include "engine/saved.h"
#include "program/run/run.h"
#include "sys/outfile.h"

#include <stdlib.h>
#include <unistd.h>

/* A new array, of more names than are files. */
static json_t *names_read(const struct invocation *call, const struct plan *resumed)
{
    static const char *const keys[] = {"shapes", "input",   "prepare", "check",
                                       "blas",   "preload", NULL};
    json_t *names = json_copy(call->files);
    json_array_append_new(names, json_string("/dev/stdin"));
    for (const char *const *key = keys; *key; key++) {
        named_add(names, record_get(call->options, *key));
        named_add(names, record_get(call->lists, *key));
        named_add(names, resumed ? record_get(resumed->recorded, *key) : NULL);
    }
    json_t *program = resumed         ? json_incref(record_get(resumed->header, "program"))
                      : call->program ? value_of_words(call->program)
                                      : NULL;
    named_add_program(names, program);
    json_decref(program);
    return names;
}

static bool is_unread(const char *option, const char *name, const json_t *read, struct error *error)
{
    if (access(name, F_OK) != 0)
        return true;
    bool unread = true;
    for (size_t i = 0; unread && i < json_array_size(read); i++) {
        char *other = value_bytes(json_array_get(read, i));
        unread = !outfile_would_change(name, other) ||
                 MISUSE(error, "--%s %s would overwrite a file that this command reads or runs",
                        option, name);
        free(other);
    }
    return unread;
}

bool written_files_are_apart(const struct invocation *call, const struct plan *resumed,
                             struct error *error)
{
    if (!record_has(call->options, "output") && !record_has(call->options, "save"))
        return true;
    char *output = saved_name(record_text(call->options, "output"));
    char *saving = saved_name(record_text(call->options, "save"));
    json_t *read = names_read(call, resumed);
    const bool hits_results =
        *output && (outfile_would_change(output, saving) || saved_is_at(output));
    const bool apart =
        (!hits_results || MISUSE(error, "--output %s would overwrite saved results", output)) &&
        is_unread("output", output, read, error) &&
        (resumed || is_unread("save", saving, read, error));
    json_decref(read);
    free(saving);
    free(output);
    return apart;
}
