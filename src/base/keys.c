#include "base/keys.h"

#include "base/text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static json_t *declared;

void keys_declare(const char *keys)
{
    if (!declared)
        declared = json_object();
    char *copy = text_copy(keys);
    for (char *rest = copy, *key; (key = strsep(&rest, " "));)
        json_object_set_new(declared, key, json_true());
    free(copy);
}

static bool is_declared(const char *key)
{
    if (json_object_get(declared, key))
        return true;
    const char *suffix = strrchr(key, '_');
    if (!suffix || !text_among(suffix, "_low _high _interval"))
        return false;
    char *stem = text_format("%.*s", (int)(suffix - key), key);
    const bool found = json_object_get(declared, stem) != NULL;
    free(stem);
    return found;
}

const char *key_checked(const char *key)
{
    if (declared && !is_declared(key)) {
        fprintf(stderr, "gemmfault: the key '%s' is not declared in cmd/vocabulary.c\n", key);
        abort();
    }
    return key;
}

void keys_list(FILE *stream)
{
    const char *key;
    json_t *unused;
    json_object_foreach (declared, key, unused)
        fprintf(stream, "%s\n", key);
}
