#include "program/run/run.h"

#include "base/record.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_word(json_t *names, const json_t *word)
{
    char *text = value_bytes(word);
    json_array_append_new(names, value_of_word(text));
    for (char *rest = text, *part; (part = strsep(&rest, " \t\n'\"=,:;<>|&()"));)
        if (*part && (rest || part > text))
            json_array_append_new(names, value_of_word(part));
    free(text);
}

void named_add(json_t *names, const json_t *words)
{
    if (json_is_string(words))
        add_word(names, words);
    for (size_t i = 0; i < json_array_size(words); i++)
        add_word(names, json_array_get(words, i));
}

static bool is_executable(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

void named_add_program(json_t *names, const json_t *words)
{
    char *program = value_bytes(json_array_get(words, 0));
    const char *path = getenv("PATH");
    char *folders = text_copy(path ? path : "/bin:/usr/bin");
    bool found = strchr(program, '/');
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *candidate = text_format("%s/%s", *folder ? folder : ".", program);
        if ((found = is_executable(candidate)))
            json_array_append_new(names, value_of_word(candidate));
        free(candidate);
    }
    free(folders);
    free(program);
    named_add(names, words);
}
