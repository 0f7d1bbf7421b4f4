#include "child/environment.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "inside/shared/variables.h"
#include "sys/installed.h"
#include "sys/self.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void environment_set(json_t *variables, const char *name, const char *value)
{
    json_object_set_new(variables, name, value_of_word(value));
}

void environment_add(json_t *variables, const char *name, const char *value)
{
    /* The first library wins, and the last tunable or option. */
    static const struct list_variable {
        const char *name, *separator;
        bool first_wins;
    } lists[] = {{"LD_PRELOAD", ":", true},         {"GLIBC_TUNABLES", ":", false},
                 {"MALLOC_CONF", ",", false},       {"JE_ARROW_MALLOC_CONF", ",", false},
                 {"_RJEM_MALLOC_CONF", ",", false}, {"DUCKDB_JE_MALLOC_CONF", ",", false},
                 {"ASAN_OPTIONS", ":", false}};
    const char *inherited = getenv(name);
    char *present = json_object_get(variables, name) ? value_bytes(json_object_get(variables, name))
                                                     : text_copy(inherited ? inherited : "");
    environment_set(variables, name, value);
    for (const struct list_variable *list = lists; *present && list < lists + LENGTH(lists);
         list++) {
        if (strcmp(name, list->name) != 0)
            continue;
        char *joined = text_format("%s%s%s", list->first_wins ? value : present, list->separator,
                                   list->first_wins ? present : value);
        environment_set(variables, name, joined);
        free(joined);
    }
    free(present);
}

void environment_assign(json_t *variables, const char *assignment,
                        void (*how)(json_t *, const char *, const char *))
{
    char *value = text_copy(assignment);
    char *name = strsep(&value, "=");
    how(variables, name, value ? value : "");
    free(name);
}

void environment_preload(json_t *variables, const char *library)
{
    environment_add(variables, "LD_PRELOAD", library);
}

bool environment_preload_module(json_t *variables, const char *name, struct error *error)
{
    char *library = self_module(name, error);
    const bool usable =
        library &&
        (!strpbrk(library, " :") ||
         FAIL(error, "LD_PRELOAD cannot name %s, whose path holds a space or a colon", library));
    if (usable) {
        environment_preload(variables, library);
        if (!json_object_get(variables, "ASAN_OPTIONS"))
            environment_add(variables, "ASAN_OPTIONS", SANITIZER_TOLERANCE);
    }
    free(library);
    return usable;
}

void environment_apply(const json_t *variables)
{
    json_t *each = json_deep_copy(variables);
    const char *name;
    json_t *value;
    json_object_foreach (each, name, value) {
        char *bytes = value_bytes(value);
        setenv(name, bytes, 1);
        free(bytes);
    }
    json_decref(each);
}

json_t *environment_exports(const json_t *variables)
{
    json_t *lines = json_array();
    json_t *each = json_deep_copy(variables);
    const char *name;
    json_t *value;
    json_object_foreach (each, name, value) {
        char *bytes = value_bytes(value);
        char *quoted_name = NULL;
        char *quoted = NULL;
        text_add_quoted(&quoted_name, name);
        text_add_quoted(&quoted, bytes);
        json_array_append_new(lines, json_sprintf("export %s=%s", quoted_name, quoted));
        free(quoted);
        free(quoted_name);
        free(bytes);
    }
    json_decref(each);
    return lines;
}

json_t *environment_words(const json_t *variables, const char *next)
{
    json_t *words = value_of_spaced(json_object_size(variables) ? "env" : "");
    json_t *each = json_deep_copy(variables);
    const char *name;
    json_t *value;
    json_object_foreach (each, name, value)
        json_array_append_new(words, json_sprintf("%s=%s", name, json_string_value(value)));
    json_decref(each);
    /* env would take such a name for one more variable; this passes it on and changes nothing. */
    json_t *guard = value_of_spaced(json_array_size(words) && strchr(next, '=') ? "nice -n 0" : "");
    json_array_extend(words, guard);
    json_decref(guard);
    return words;
}

const char *preload_file(const char *value)
{
    if (text_among(value, "recycle fix"))
        return RECYCLE_LIBRARY;
    return installed_malloc_file(value) ? installed_malloc_file(value) : value;
}

bool preload_into(json_t *variables, const char *value, struct error *error)
{
    if (strcmp(value, "fix") == 0) {
        environment_set(variables, FIX_WHEN, "certain");
        if (!environment_preload_module(variables, PRELOAD_LIBRARY, error))
            return false;
    }
    if (strcmp(preload_file(value), RECYCLE_LIBRARY) == 0)
        return environment_preload_module(variables, RECYCLE_LIBRARY, error);
    environment_preload(variables, preload_file(value));
    return true;
}

bool preload_is_loaded(const char *value)
{
    return dlopen(preload_file(value), RTLD_NOW | RTLD_NOLOAD) != NULL;
}
