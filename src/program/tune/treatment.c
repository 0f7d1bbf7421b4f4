#include "program/tune/treatment.h"

#include "base/record.h"
#include "base/text.h"
#include "blas/blas.h"
#include "child/environment.h"
#include "sys/self.h"

#include <stdlib.h>
#include <string.h>

/* Takes over both. */
static struct settings treatment(json_t *variables, json_t *wrapper, const char *program)
{
    struct settings settings = settings_none();
    settings.variables = variables;
    settings.wrapper = wrapper;
    settings.prefix =
        environment_words(variables, json_array_size(wrapper) ? array_text(wrapper, 0) : program);
    json_array_extend(settings.prefix, wrapper);
    return settings;
}

struct settings plain_treatment(void)
{
    return treatment(json_object(), json_array(), "");
}

void treatment_free(struct settings *treatment)
{
    json_decref(treatment->variables);
    json_decref(treatment->wrapper);
    json_decref(treatment->prefix);
}

struct settings candidate_treatment(const struct candidate *candidate, const char *program)
{
    json_t *variables = json_object();
    /* The probe for the library fails in the same way, and the candidate is then not run. */
    struct error unused;
    if (candidate->malloc_library)
        preload_into(variables, candidate->malloc_library, &unused);
    json_t *assignments = value_of_spaced(candidate->variables);
    for (size_t i = 0; i < json_array_size(assignments); i++)
        environment_assign(variables, array_text(assignments, i), environment_add);
    json_decref(assignments);
    json_t *wrapper = value_of_spaced(candidate->wrapper);
    if (candidate->fix) {
        json_t *options = value_of_spaced(candidate->fix);
        json_array_append_new(wrapper, value_of_word(self_path()));
        json_array_append_new(wrapper, json_string("fix"));
        json_array_extend(wrapper, options);
        json_array_append_new(wrapper, json_string("--"));
        json_decref(options);
    }
    return treatment(variables, wrapper, program);
}

struct settings threads_treatment(size_t threads, const char *program)
{
    json_t *variables = json_object();
    for (const char *const *name = blas_thread_variables; *name; name++)
        environment_set(variables, *name, text_number((double)threads).text);
    return treatment(variables, json_array(), program);
}

json_t *treatment_script(const struct settings *treatment)
{
    const size_t words = json_array_size(treatment->wrapper);
    const bool by_fix = strcmp(array_text(treatment->wrapper, 1), "fix") == 0 &&
                        !array_holds(treatment->wrapper, "--thp");
    if (!json_is_object(treatment->variables) || (words && !by_fix))
        return NULL;
    json_t *lines = environment_exports(treatment->variables);
    if (by_fix) {
        json_t *asking = json_copy(treatment->wrapper);
        json_array_set_new(asking, words - 1, json_string("--print-env"));
        char *command = value_command(asking);
        json_array_append_new(lines, json_sprintf("eval \"$(%s)\"", command));
        free(command);
        json_decref(asking);
    }
    return lines;
}
