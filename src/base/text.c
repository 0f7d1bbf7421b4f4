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

size_t text_control_length(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] < 0x80)
        return at[0] && (at[0] < ' ' || at[0] == 0x7f);
    if (at[0] == 0xc2)
        return at[1] >= 0x80 && at[1] < 0xa0 ? 2 : 0;
    if (at[0] >> 4 != 0xe || at[1] >> 6 != 2 || at[2] >> 6 != 2)
        return 0;
    const int code = (at[0] & 0xf) << 12 | (at[1] & 0x3f) << 6 | (at[2] & 0x3f);
    const bool turns = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return turns || code >= 0xfffe ? 3 : 0;
}

void text_write_visible(FILE *stream, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        const size_t control = text_control_length(text);
        fputc(control ? '?' : *text, stream);
        text += control ? control : 1;
    }
}

void text_write_lines(FILE *stream, const char *indent, const char *text)
{
    for (const char *end; text; text = *end ? end + 1 : NULL) {
        end = strchrnul(text, '\n');
        fputs(end > text ? indent : "", stream);
        text_write_visible(stream, text, (size_t)(end - text));
        fputc('\n', stream);
    }
}

FILE *text_stream(char **text)
{
    static _Thread_local size_t unused;
    return heap_require(open_memstream(text, &unused));
}

/* For bytes that would not survive a terminal or a web page. */
static void write_through_printf(FILE *stream, const char *word)
{
    size_t length = strlen(word);
    while (length && word[length - 1] == '\n')
        length--;
    fputs("\"$(printf '", stream);
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)word[i];
        if (byte < ' ' || byte > '~' || strchr("'\\%!", byte) || (i == 0 && byte == '-'))
            fprintf(stream, "\\%03o", byte);
        else
            fputc(byte, stream);
    }
    fputs("')\"", stream);
    /* A substitution drops line ends at its end. This is the last of the shell's default IFS. */
    for (; word[length]; length++)
        fputs("\"${IFS#??}\"", stream);
}

void text_write_quoted(FILE *stream, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
    bool printable = text_is_utf8(word);
    for (const char *at = word; *at; at++)
        printable &= !text_control_length(at);
    if (!printable) {
        write_through_printf(stream, word);
    } else if (*word && *word != '=' && !word[strspn(word, plain)]) {
        fputs(word, stream);
    } else {
        fputc('\'', stream);
        for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
            fprintf(stream, "%.*s'\\''", (int)(quote - word), word);
        fprintf(stream, "%s'", word);
    }
}

void text_add_quoted(char **text, const char *word)
{
    char *quoted;
    FILE *stream = text_stream(&quoted);
    text_write_quoted(stream, word);
    fclose(stream);
    text_add(text, " ", "%s", quoted);
    free(quoted);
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
