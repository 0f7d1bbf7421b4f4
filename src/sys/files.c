#include "sys/files.h"

#include "base/record.h"
#include "base/text.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *root;

void sys_set_root(const char *directory)
{
    root = directory;
}

const char *sys_root(void)
{
    return root;
}

char *sys_read(const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    char *rooted = text_format("%s%s", root ? root : "", path);
    FILE *file = fopen(rooted, "re");
    free(rooted);
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = getdelim(&text, &capacity, '\0', file);
    fclose(file);
    if (length > 0)
        return text_trim(text);
    free(text);
    return NULL;
}

static double leading_number(char *text)
{
    if (!text)
        return NAN;
    char *end;
    double value = strtod(text, &end);
    if (end == text || !isfinite(value))
        value = NAN;
    else if (text_starts(end, " kB"))
        value *= 1024;
    free(text);
    return value;
}

double sys_number(const char *directory, const char *name)
{
    return leading_number(sys_read("%s/%s", directory, name));
}

json_t *sys_list(const char *directory, const char *prefix)
{
    json_t *names = json_array();
    char *rooted = text_format("%s%s", root ? root : "", directory);
    struct dirent **entries = NULL;
    const int count = scandir(rooted, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.' && text_starts(entries[i]->d_name, prefix))
            json_array_append_new(names, value_of_text(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    free(rooted);
    return names;
}

char *field_text(const char *text, const char *key)
{
    const size_t length = strlen(key);
    for (const char *line = text; line && *line; line = strchr(line, '\n')) {
        line += strspn(line, " \n");
        if (strncmp(line, key, length) != 0 || !line[length] || !strchr(": \t", line[length]))
            continue;
        const char *value = line + length + strspn(line + length, ": \t");
        return text_format("%.*s", (int)strcspn(value, "\n"), value);
    }
    return NULL;
}

double field_number(const char *text, const char *key)
{
    return leading_number(field_text(text, key));
}

char *selected_word(char *text)
{
    const char *open = text ? strchr(text, '[') : NULL;
    char *word = open ? text_format("%.*s", (int)strcspn(open + 1, "]"), open + 1) : NULL;
    free(text);
    return word;
}
