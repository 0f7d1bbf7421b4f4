/*
 * A *record* is a JSON object with named fields: cases, samples, rows and the machine all are. A
 * *value* is one field. These accessors fix one convention for them: unknown is null in JSON and
 * NaN in C, never 0. They check their keys (keys.h), so an object whose keys are data is read with
 * Jansson itself.
 */
#ifndef GEMMFAULT_BASE_RECORD_H
#define GEMMFAULT_BASE_RECORD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Fifteen digits survive a round trip through text, so a saved run reports as it did live. */
#define RECORD_DUMP_FLAGS JSON_REAL_PRECISION(15)

/* Borrowed; NULL if it is missing. */
json_t *record_get(const json_t *record, const char *key);
/* NaN if the field is not a number. */
double record_real(const json_t *record, const char *key);
/* 0 if the field is not a whole number of at least 0. */
size_t record_count(const json_t *record, const char *key);
/* "" if the field is not text. Borrowed from the record. */
const char *record_text(const json_t *record, const char *key) __attribute__((returns_nonnull));
bool record_is(const json_t *record, const char *key, const char *word);
bool record_flag(const json_t *record, const char *key);
/* Whether the field is there and not null. */
bool record_has(const json_t *record, const char *key);

/* Takes over the value. */
void record_give(json_t *record, const char *key, json_t *value);
void record_set_flag(json_t *record, const char *key, bool value);
void record_set_real(json_t *record, const char *key, double value);
void record_set_count(json_t *record, const char *key, uint64_t value);
/* NULL sets null. */
void record_set_text(json_t *record, const char *key, const char *text);
/* The same, and frees the text. */
void record_give_text(json_t *record, const char *key, char *text);

/* NaN if it is no number, and "" if it is no text. */
double value_real(const json_t *value);
const char *value_string(const json_t *value) __attribute__((returns_nonnull));

/* New values. Whole numbers become JSON integers, and NaN and infinities null. */
json_t *value_of_real(double number);
/* Text that is not UTF-8, which JSON cannot hold, has '?' for its bytes beyond ASCII. */
json_t *value_of_text(const char *text);
/* The same, and frees the text. */
json_t *value_taking_text(char *text);
/*
 * A word of a command, which must keep its bytes. If it is not UTF-8, each byte beyond ASCII
 * becomes a private-use character, U+10FF00 plus that byte.
 */
json_t *value_of_word(const char *bytes);
/* The reverse, for any value. The caller frees it. */
char *value_bytes(const json_t *value) __attribute__((returns_nonnull));
/* An array of the words of a NULL-terminated list. */
json_t *value_of_words(char *const *words);
/* The reverse: a new list, which words_free() frees. */
char **value_words(const json_t *array);
void words_free(char **words);
/* An array of space-separated words; empty for NULL. */
json_t *value_of_spaced(const char *words);
/* The array under a key that is data, which is made if there is none. Borrowed. */
json_t *array_under(json_t *object, const char *key);
/* Adds to an array of names the keys in which two objects differ. */
void objects_differ_in(json_t *first, json_t *other, json_t *names);
/* The text at a place in an array, or "". */
const char *array_text(const json_t *array, size_t index) __attribute__((returns_nonnull));
bool array_holds(const json_t *array, const char *text);
/* Appends a text unless the array holds it, or it is not UTF-8. */
void array_add_once(json_t *array, const char *text);
/* Any value as a user would type it, "" for null. The caller frees it. */
char *value_text(const json_t *value) __attribute__((returns_nonnull));
/* An array of words as a shell command. The caller frees it. */
char *value_command(const json_t *words) __attribute__((returns_nonnull));
/* The same text for records that are equal, to index them by. The caller frees it. */
char *record_key(const json_t *record) __attribute__((returns_nonnull));

#endif
