#include "base/text.h"

#include "base/heap.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *text_format_list(const char *format, va_list list)
{
    char *text = NULL;
    return heap_require(vasprintf(&text, format, list) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

char *text_copy(const char *text)
{
    return text_format("%s", text);
}

void text_add(char **text, const char *separator, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *addition = text_format_list(format, arguments);
    va_end(arguments);
    const char *before = *text ? *text : "";
    char *joined = text_format("%s%s%s", before, *before ? separator : "", addition);
    free(addition);
    free(*text);
    *text = joined;
}

bool text_is_utf8(const char *text)
{
    json_t *value = json_string(text);
    json_decref(value);
    return value != NULL;
}

/* For bytes that would not survive a terminal or a web page. */
static void add_through_printf(char **text, const char *word)
{
    size_t length = strlen(word);
    while (length && word[length - 1] == '\n')
        length--;
    text_add(text, " ", "\"$(printf '");
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)word[i];
        if (byte < ' ' || byte > '~' || strchr("'\\%!", byte) || (i == 0 && byte == '-'))
            text_add(text, "", "\\%03o", byte);
        else
            text_add(text, "", "%c", byte);
    }
    text_add(text, "", "')\"");
    /* A substitution drops line ends at its end. This is the last of the shell's default IFS. */
    for (; word[length]; length++)
        text_add(text, "", "\"${IFS#??}\"");
}

void text_add_quoted(char **text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
    bool printable = text_is_utf8(word);
    for (const char *at = word; *at; at++)
        printable &= !iscntrl((unsigned char)*at);
    if (!printable) {
        add_through_printf(text, word);
        return;
    }
    if (*word && *word != '=' && !word[strspn(word, plain)]) {
        text_add(text, " ", "%s", word);
        return;
    }
    text_add(text, " ", "'");
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
        text_add(text, "", "%.*s'\\''", (int)(quote - word), word);
    text_add(text, "", "%s'", word);
}

char *text_trim(char *text)
{
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    const size_t lead = strspn(text, " \t\r\n");
    return memmove(text, text + lead, length - lead + 1);
}

char *text_lower(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_among(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

struct brief text_number(double value)
{
    struct brief brief = {"-"};
    const double size = fabs(value);
    if (isnan(value))
        return brief;
    if (value == floor(value) && size < 1e15)
        snprintf(brief.text, sizeof brief.text, "%.0f", value);
    else if (size >= 1e15 || size < 1e-6)
        snprintf(brief.text, sizeof brief.text, "%.3g", value);
    else
        snprintf(brief.text, sizeof brief.text, "%.*f",
                 size >= 100 ? 0 : 2 - (int)floor(log10(size)), value);
    return brief;
}

struct brief text_size(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; fabs(bytes) >= 1024 && unit + 1 < LENGTH(units); unit++)
        bytes /= 1024;
    struct brief brief;

    snprintf(brief.text, sizeof brief.text, "%.30s %s", text_number(bytes).text, units[unit]);
    return brief;
}
