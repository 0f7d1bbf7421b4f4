/*
 * The *shape* of a line is its words without the numbers. A part is a number at its place in a
 * shape, the shape itself, or a whole file that is not text. Where a place has more than a few, as
 * a column of a log has, their sum stands for them all.
 */
#include "program/run/outputs.h"

#include "base/bare/random.h"
#include "base/hash.h"
#include "base/heap.h"
#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLACES = 512,
    FEW = 8,
    LINE_BYTES = 4096,
    HASH_BITS = 48 /* Which any JSON reader keeps. */
};

#define LABELS "time elapsed took duration runtime walltime wall user sys rss faults pid"
#define UNITS                                                                                      \
    "s sec secs second seconds ms msec us µs μs ns min minutes milliseconds microseconds kb mb " \
    "gb "                                                                                          \
    "kib mib gib mflops gflops tflops"

struct parts {
    struct part_place {
        size_t count;
        uint64_t first[FEW], sum;
    } places[PLACES];
    bool hold_a_result;
    char line[LINE_BYTES + 1];
    struct word {
        char *text;
        enum { WORD_OTHER, WORD_NUMBER, WORD_LABEL, WORD_UNIT } kind;
    } words[LINE_BYTES / 2 + 4]; /* Of that line, with two blank ones on each side. */
};

struct parts *parts_new(void)
{
    return heap_array(1, sizeof(struct parts));
}

static uint64_t mixed(uint64_t hash)
{
    return random_next(&hash);
}

static void add(struct parts *parts, uint64_t place_hash, uint64_t value)
{
    struct part_place *place = &parts->places[mixed(place_hash) % PLACES];
    const uint64_t part = mixed(mixed(place_hash) ^ value);
    if (place->count < FEW)
        place->first[place->count] = part;
    place->count++;
    place->sum += part;
}

static bool is_digit(char letter)
{
    return isdigit((unsigned char)letter);
}

static bool is_unit(const char *text)
{
    const char *slash = strrchr(text, '/');
    return text_among(slash ? slash + 1 : text, slash ? "s sec it" : UNITS);
}

static struct word word_of(char *text)
{
    if (strpbrk(text, "0123456789"))
        return (struct word){text, WORD_NUMBER};
    char lower[16] = "";
    for (size_t i = 0; i + 1 < sizeof lower && text[i] && text[i] != '.'; i++)
        lower[i] = (char)tolower((unsigned char)text[i]);
    return (struct word){text, !*lower                     ? WORD_OTHER
                               : text_among(lower, LABELS) ? WORD_LABEL
                               : is_unit(lower)            ? WORD_UNIT
                                                           : WORD_OTHER};
}

/* The two words on each side of `word` exist. */
static bool is_measurement(const struct word *word)
{
    char *tail = word->text + strlen(word->text);
    while (!is_digit(tail[-1]))
        tail--;
    const bool is_clock = strchr(word->text, ':') != NULL;
    const bool has_unit = (*tail && word_of(tail).kind == WORD_UNIT) ||
                          (word[1].kind == WORD_UNIT && word[2].kind != WORD_NUMBER);
    /* As in "time (s) 2" and "seconds: 2". But "s = 2" and "min 2" are results. */
    const bool follows_unit =
        word[-1].kind == WORD_UNIT && (word[-2].kind == WORD_LABEL ||
                                       (word[-2].kind != WORD_NUMBER && strlen(word[-1].text) > 3));
    return is_clock || has_unit || follows_unit || word[-1].kind == WORD_LABEL;
}

static void add_line(struct parts *parts, uint64_t source, char *line)
{
    struct word *words = parts->words + 2;
    for (char *colon = line; (colon = strchr(colon, ':')); colon++)
        if (colon == line || !is_digit(colon[-1]) || !is_digit(colon[1]))
            *colon = ' ';
    size_t count = 0;
    uint64_t shape = source;
    for (char *text; (text = strsep(&line, " \t\r\n,;=_()[]{}|\"'"));) {
        if (!*text)
            continue;
        words[count] = word_of(text);
        /* A shorter time may be given in another unit. */
        if (words[count].kind != WORD_NUMBER && words[count].kind != WORD_UNIT)
            shape = hash_text(shape, text);
        count++;
    }
    words[count] = words[count + 1] = (struct word){0};
    add(parts, source, shape);
    for (size_t i = 0; i < count; i++) {
        if (words[i].kind != WORD_NUMBER || is_measurement(&words[i]))
            continue;
        add(parts, shape + 1 + i, hash_text(0, words[i].text));
        /* A long word may be a checksum, and a short one a name such as float64. */
        parts->hold_a_result |=
            !isalpha((unsigned char)*words[i].text) || strlen(words[i].text) >= 16;
    }
}

uint64_t parts_read(struct parts *parts, const char *name, FILE *stream)
{
    const uint64_t source = hash_text(HASH_START, name);
    uint64_t digest = HASH_START;
    char *line = parts->line;
    const bool is_text = !memchr(line, '\0', fread(line, 1, LINE_BYTES, stream));
    rewind(stream);
    size_t lines = 0;
    for (int letter = 0; letter != EOF;) {
        size_t length = 0;
        while (length < LINE_BYTES && (letter = getc_unlocked(stream)) != EOF) {
            line[length++] = (char)letter;
            if (letter == '\n')
                break;
        }
        digest = hash_on(digest, line, length);
        line[length] = '\0';
        if (is_text && length) {
            add_line(parts, source, line);
            lines++;
        }
    }
    add(parts, ~source, is_text ? lines : digest);
    parts->hold_a_result |= !is_text;
    return digest;
}

bool parts_hold_a_result(const struct parts *parts)
{
    return parts->hold_a_result;
}

static double size_of(const void *hash)
{
    return (double)*(const uint64_t *)hash;
}

json_t *parts_finish(struct parts *parts)
{
    uint64_t *hashes = heap_array((size_t)PLACES * FEW, sizeof *hashes);
    size_t count = 0;
    for (const struct part_place *place = parts->places; place < parts->places + PLACES; place++)
        for (size_t i = 0; i < (place->count > FEW ? 1 : place->count); i++)
            hashes[count++] =
                (place->count > FEW ? place->sum : place->first[i]) >> (64 - HASH_BITS);
    sort_by(hashes, count, sizeof *hashes, size_of, ASCENDING);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_integer((json_int_t)hashes[i]));
    free(hashes);
    free(parts);
    return array;
}
