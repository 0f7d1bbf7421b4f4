#include "program/record/record.h"

#include "base/heap.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FILE_BYTES_MOST = 16 << 20, LINE_BYTES_MOST = 200 };

char *source_line(const char *path, size_t number, time_t written_by)
{
    struct stat facts;
    FILE *stream = number && stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
                           facts.st_size <= FILE_BYTES_MOST && facts.st_mtime <= written_by
                       ? fopen(path, "re")
                       : NULL;
    if (!stream)
        return NULL;
    char *line = NULL;
    size_t room = 0;
    size_t left = number;
    while (left && getline(&line, &room, stream) > 0)
        left--;
    fclose(stream);
    const char *mark = "\xef\xbb\xbf";
    char *text = left ? NULL : text_copy(line + (text_starts(line, mark) ? strlen(mark) : 0));
    free(line);
    return text;
}

char *source_line_in(const char *text, size_t number)
{
    for (; text && number; number--)
        text = strchr(text, '\n') ? strchr(text, '\n') + 1 : NULL;
    return text ? text_format("%.*s", (int)strcspn(text, "\n"), text) : NULL;
}

char *source_shortened(char *line)
{
    const char *text = text_trim(line);
    size_t length = strnlen(text, LINE_BYTES_MOST);
    while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    char *shortened = text_format("%.*s%s", (int)length, text, text[length] ? "..." : "");
    for (char *at = shortened; (at = strchr(at, '\t'));)
        *at = ' ';
    return shortened;
}

static bool is_of_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter & 0x80;
}

/* Of an operator between two operands; those of a lower one are applied later. Else 0. */
static size_t precedence(const char *at, size_t *length)
{
    static const char *const levels[] = {"== != <= >= < >", "|",   "^",          "&",
                                         "<< >>",           "+ -", "* / // % @", "**"};
    for (*length = 2; *length; --*length) {
        const char sign[] = {at[0], (char)(*length == 2 ? at[1] : 0), 0};
        for (size_t i = 0; !strchr(sign, ' ') && sign[*length - 1] && i < LENGTH(levels); i++)
            if (text_among(sign, levels[i]))
                return i + 1;
    }
    return 0;
}

/* What stands outside all brackets and strings. */
struct outline {
    const char *sign; /* The operator that is applied last. */
    size_t sign_length, level;
    const char *bracket; /* The last that opens, unless a name follows it. */
};

static struct outline outline_of(const char *text)
{
    struct outline outline = {0};
    bool after_operand = false;
    size_t nesting = 0;
    for (const char *at = text; *at && *at != '#'; at++) {
        size_t length;
        const size_t level = after_operand && !nesting ? precedence(at, &length) : 0;
        const bool in_number = at > text + 1 && tolower((unsigned char)at[-1]) == 'e' &&
                               isdigit((unsigned char)at[-2]) && isdigit((unsigned char)at[1]);
        if (level && !in_number) {
            length += at[length] == '=';
            if (!outline.level || level <= outline.level)
                outline = (struct outline){at, length, level, NULL};
            at += length - 1;
        } else if ((*at == '"' || *at == '\'') && strchr(at + 1, *at)) {
            at = strchr(at + 1, *at);
        } else if (strchr("([{", *at)) {
            outline.bracket = nesting++ ? outline.bracket : after_operand ? at : NULL;
        } else if (strchr(")]}", *at)) {
            nesting -= nesting > 0;
        } else if (!nesting && is_of_name(*at)) {
            outline.bracket = NULL;
        }
        after_operand = *at == ' ' ? after_operand : is_of_name(*at) || strchr(")]}\"'.", *at);
    }
    return outline;
}

char *source_callee(const char *expression)
{
    const struct outline outline = outline_of(expression);
    if (outline.sign)
        return text_format("operator%.*s", (int)outline.sign_length, outline.sign);
    if (!outline.bracket || *outline.bracket != '(')
        return outline.bracket ? text_copy("operator[]") : NULL;
    const char *name = outline.bracket;
    while (name > expression && (is_of_name(name[-1]) || name[-1] == '.'))
        name--;
    /* After another call, as in `f(x).a.mean`, only the last name says anything. */
    if (*name == '.')
        name = (const char *)memrchr(name, '.', (size_t)(outline.bracket - name)) + 1;
    return name < outline.bracket ? text_format("%.*s", (int)(outline.bracket - name), name) : NULL;
}
