/* Building strings. A returned `char *` is the caller's to free. */
#ifndef GEMMFAULT_BASE_TEXT_H
#define GEMMFAULT_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The value of a macro, as a string literal. */
#define TEXT_OF(macro) TEXT_OF_TOKENS(macro)
#define TEXT_OF_TOKENS(tokens) #tokens

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_format_list(const char *format, va_list list)
    __attribute__((format(printf, 1, 0), returns_nonnull));
char *text_copy(const char *text) __attribute__((returns_nonnull));
/* Appends to *text, which may start as NULL; `separator` goes first unless it was empty. */
void text_add(char **text, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool text_is_utf8(const char *text);
/*
 * The length of the character at the start of a text if it is not fit to be shown, and otherwise 0.
 * Such a one could drive a terminal, turn the text around, or spoil XML.
 */
size_t text_control_length(const char *text);
/* Writes that many bytes, with '?' for each such character. */
void text_write_visible(FILE *stream, const char *text, size_t length);
/* The same for each line of a text, with its line end, and `indent` before any that is not empty.
 */
void text_write_lines(FILE *stream, const char *indent, const char *text);
/* A stream that builds `*text`, which is whole after fclose(). */
FILE *text_stream(char **text) __attribute__((returns_nonnull));
/* Appends one word, of any bytes, as printable text that a POSIX shell reads back unchanged. */
void text_add_quoted(char **text, const char *word);
/* Writes it alone. */
void text_write_quoted(FILE *stream, const char *word);
/* Strips white space from both ends, in place. */
char *text_trim(char *text);
/* In place. */
char *text_lower(char *text);
bool text_starts(const char *text, const char *prefix);
/* Whether `word` is one of the space-separated `words`. */
bool text_among(const char *word, const char *words);

/* Returned by value, so that `text_size(n).text` can be an argument of printf. */
struct brief {
    char text[40];
};

/* About three significant digits, or "-" for NaN. */
struct brief text_number(double value);
/* As in "1.50 GiB". */
struct brief text_size(double bytes);

#endif
