#include "base/record.h"

#include "base/heap.h"
#include "base/keys.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *record_get(const json_t *record, const char *key)
{
    return json_object_get(record, key_checked(key));
}

double record_real(const json_t *record, const char *key)
{
    return value_real(record_get(record, key));
}

size_t record_count(const json_t *record, const char *key)
{
    const json_int_t value = json_integer_value(record_get(record, key));
    return value > 0 ? (size_t)value : 0;
}

const char *record_text(const json_t *record, const char *key)
{
    return value_string(record_get(record, key));
}

bool record_is(const json_t *record, const char *key, const char *word)
{
    return strcmp(record_text(record, key), word) == 0;
}

bool record_flag(const json_t *record, const char *key)
{
    const json_t *value = record_get(record, key);
    return json_is_true(value);
}

bool record_has(const json_t *record, const char *key)
{
    const json_t *value = record_get(record, key);
    return value && !json_is_null(value);
}

void record_give(json_t *record, const char *key, json_t *value)
{
    json_object_set_new(record, key_checked(key), value);
}

void record_set_flag(json_t *record, const char *key, bool value)
{
    record_give(record, key, json_boolean(value));
}

void record_set_real(json_t *record, const char *key, double value)
{
    record_give(record, key, value_of_real(value));
}

void record_set_count(json_t *record, const char *key, uint64_t value)
{
    record_give(record, key, json_integer((json_int_t)value));
}

void record_set_text(json_t *record, const char *key, const char *text)
{
    record_give(record, key, value_of_text(text));
}

void record_give_text(json_t *record, const char *key, char *text)
{
    record_give(record, key, value_taking_text(text));
}

double value_real(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *value_string(const json_t *value)
{
    const char *text = json_string_value(value);
    return text ? text : "";
}

json_t *value_of_real(double number)
{
    if (!isfinite(number))
        return json_null();
    if (number == floor(number) && fabs(number) <= 0x1p53)
        return json_integer((json_int_t)number);
    return json_real(number);
}

json_t *value_of_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = text_copy(text);
    for (char *at = ascii; *at; at++)
        if ((unsigned char)*at > 127)
            *at = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *value_taking_text(char *text)
{
    json_t *value = value_of_text(text);
    free(text);
    return value;
}

/* How U+10FF80 to U+10FFFF start in UTF-8; then come 0xbe or 0xbf, and the low six bits. */
#define BYTE_ESCAPE "\xf4\x8f"

json_t *value_of_word(const char *bytes)
{
    if (text_is_utf8(bytes) && !strstr(bytes, BYTE_ESCAPE))
        return json_string(bytes);
    char *escaped = heap_array(strlen(bytes) + 1, 4);
    char *to = escaped;
    for (const unsigned char *at = (const unsigned char *)bytes; *at; at++)
        to += *at < 0x80 ? sprintf(to, "%c", *at)
                         : sprintf(to, BYTE_ESCAPE "%c%c", 0xbc | *at >> 6, 0x80 | (*at & 0x3f));
    json_t *value = json_string(escaped);
    free(escaped);
    return value;
}

char *value_bytes(const json_t *value)
{
    char *bytes = value_text(value);
    char *to = bytes;
    for (const char *at = bytes; *at;) {
        const bool escaped = text_starts(at, BYTE_ESCAPE) && (at[2] & 0xfe) == 0xbe;
        *to++ = (char)(escaped ? (at[2] & 3) << 6 | (at[3] & 0x3f) : *at);
        at += escaped ? 4 : 1;
    }
    *to = '\0';
    return bytes;
}

json_t *value_of_words(char *const *words)
{
    json_t *array = json_array();
    for (; *words; words++)
        json_array_append_new(array, value_of_word(*words));
    return array;
}

json_t *value_of_spaced(const char *words)
{
    json_t *array = json_array();
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        json_array_append_new(array, json_stringn(at, length));
        at += length;
    }
    return array;
}

const char *array_text(const json_t *array, size_t index)
{
    return value_string(json_array_get(array, index));
}

bool array_holds(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (strcmp(array_text(array, i), text) == 0)
            return true;
    return false;
}

char *value_text(const json_t *value)
{
    if (!value || json_is_null(value))
        return text_copy("");
    if (json_is_string(value))
        return text_copy(json_string_value(value));
    if (json_is_real(value))
        return text_format("%.15g", json_real_value(value));
    return heap_require(json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | RECORD_DUMP_FLAGS));
}

char *value_command(const json_t *words)
{
    char *command;
    FILE *stream = text_stream(&command);
    for (size_t i = 0; i < json_array_size(words); i++) {
        char *word = value_bytes(json_array_get(words, i));
        fputs(i ? " " : "", stream);
        text_write_quoted(stream, word);
        free(word);
    }
    fclose(stream);
    return command;
}

char *record_key(const json_t *record)
{
    return heap_require(
        json_dumps(record, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS | RECORD_DUMP_FLAGS));
}

void array_add_once(json_t *array, const char *text)
{
    if (!array_holds(array, text))
        json_array_append_new(array, json_string(text));
}

char **value_words(const json_t *array)
{
    char **words = heap_array(json_array_size(array) + 1, sizeof *words);
    for (size_t i = 0; i < json_array_size(array); i++)
        words[i] = value_bytes(json_array_get(array, i));
    return words;
}

void words_free(char **words)
{
    for (char **word = words; *word; word++)
        free(*word);
    free(words);
}

json_t *array_under(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void objects_differ_in(json_t *first, json_t *other, json_t *names)
{
    json_t *either = json_copy(first);
    json_object_update(either, other);
    const char *name;
    json_t *value;
    json_object_foreach (either, name, value)
        if (!json_equal(json_object_get(first, name), json_object_get(other, name)))
            array_add_once(names, name);
    json_decref(either);
}
