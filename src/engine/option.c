#include "engine/option.h"

#include "base/bare/quantity.h"
#include "base/record.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define RANGES "1..8, 0..64+16 or 32..1024x2"
#define NO_COMMAS "write thousands without a comma, and decimals with a point"
enum { PERCENT_MOST = 10000 };

const struct option_spec *option_find(const struct option_spec *const *options, const char *name)
{
    while (*options && strcmp((*options)->name, name) != 0)
        options++;
    return *options;
}

json_t *option_words(const struct option_spec *option)
{
    json_t *words = value_of_spaced(option->words);
    for (size_t i = 0; option->word_at && option->word_at(i); i++)
        json_array_append_new(words, json_string(option->word_at(i)));
    return words;
}

char *option_accepts(const struct option_spec *option)
{
    char *text = text_copy("");
    json_t *words = option_words(option);
    for (size_t i = 0; i < json_array_size(words); i++)
        text_add(&text, ", ", "%s", array_text(words, i));
    json_decref(words);
    if (option->kind == OPTION_INTEGER)
        text_add(&text, " or ", "a whole number from %.0f to %.0f", option->least, option->most);
    else if (option->kind == OPTION_REAL)
        text_add(&text, " or ", "a number from %g to %g", option->least, option->most);
    else if (option->kind == OPTION_PERCENT)
        text_add(&text, " or ", "a percentage from %g to %g", option->least, option->most);
    else if (option->kind == OPTION_SECONDS)
        text_add(&text, " or ", "a time from %g to %g s, as in 30, 500ms, 2min or 1:30:00",
                 option->least, option->most);
    else if (option->kind == OPTION_SIZE)
        text_add(&text, " or ", "a size from %s to %s, as in 4096, 64K or 2G",
                 text_size(option->least).text, text_size(option->most).text);
    else if (option->kind == OPTION_TEXT)
        text_add(&text, " or ", "%s", option->form);
    if (option->takes_percent)
        text_add(&text, ", or ", "a percentage up to %d, as in 25%%", PERCENT_MOST);
    return text;
}

static bool is_numeric(const struct option_spec *option)
{
    return option->kind != OPTION_FLAG && option->kind != OPTION_WORD &&
           option->kind != OPTION_TEXT;
}

static bool is_whole(const struct option_spec *option)
{
    return option->kind == OPTION_INTEGER || option->kind == OPTION_SIZE;
}

static double read_number(const char *text, enum option_kind kind)
{
    static const enum quantity quantities[] = {[OPTION_INTEGER] = QUANTITY_COUNT,
                                               [OPTION_SIZE] = QUANTITY_BYTES,
                                               [OPTION_REAL] = QUANTITY_NUMBER,
                                               [OPTION_PERCENT] = QUANTITY_PERCENT,
                                               [OPTION_SECONDS] = QUANTITY_SECONDS};
    return quantity_read(text, quantities[kind]);
}

static bool in_range(const struct option_spec *option, double value)
{
    return value >= option->least && value <= option->most;
}

static json_t *read_value(const struct option_spec *option, char *text)
{
    json_t *words = option_words(option);
    const char *meant = option->word_for ? option->word_for(text) : quantity_answer(text);
    json_t *value = NULL;
    for (size_t i = 0; !value && i < json_array_size(words); i++)
        if (strcasecmp(text, array_text(words, i)) == 0 ||
            (meant && strcmp(meant, array_text(words, i)) == 0))
            value = json_incref(json_array_get(words, i));
    json_decref(words);
    if (value)
        return value;
    if (option->takes_percent && *text && text[strlen(text) - 1] == '%') {
        const double percent = read_number(text, OPTION_PERCENT);
        return percent >= 0 && percent <= PERCENT_MOST ? json_sprintf("%g%%", fabs(percent)) : NULL;
    }
    if (is_numeric(option)) {
        const double number = read_number(text, option->kind);
        return in_range(option, number) ? value_of_real(number) : NULL;
    }
    const bool fits = option->kind == OPTION_TEXT && *text && strlen(text) <= TEXT_MOST;
    return fits && (!option->tidy || option->tidy(text)) ? json_string(text) : NULL;
}

const char *option_dashes(const struct option_spec *option)
{
    return option->name[1] || !option->letter ? "--" : "-";
}

static void refuse(const struct option_spec *option, const char *text, struct error *error)
{
    char *accepts = option_accepts(option);
    error_set(error, STATUS_USAGE, "%s%s: '%.80s' is not valid; it takes %s", option_dashes(option),
              option->name, text, accepts);
    if (option->kind == OPTION_TEXT && (strlen(text) > TEXT_MOST || !option->tidy))
        error_set(error, STATUS_USAGE, "%s, in 1 to %d bytes of UTF-8", error->message, TEXT_MOST);
    if (is_whole(option) && quantity_is_grouped(text, '.'))
        error_set(error, STATUS_USAGE,
                  "%s%s: '%.80s' is ambiguous; write thousands without a point",
                  option_dashes(option), option->name, text);
    else if (is_numeric(option) && strchr(text, ','))
        error_set(error, STATUS_USAGE, "%s; " NO_COMMAS, error->message);
    free(accepts);
}

json_t *option_value(const struct option_spec *option, const char *text, struct error *error)
{
    char *copy = text_copy(text);
    /* Spaces can be part of a path or a command. */
    json_t *value =
        read_value(option, option->kind == OPTION_TEXT && !option->tidy ? copy : text_trim(copy));
    free(copy);
    if (!value)
        refuse(option, text, error);
    return value;
}

const char *option_fallback(const struct option_spec *option)
{
    return option->found_default ? option->found_default() : option->fallback;
}

json_t *option_default(const struct option_spec *option)
{
    struct error unused;
    return option_fallback(option) ? option_value(option, option_fallback(option), &unused)
                                   : json_null();
}

static bool append(const struct option_spec *option, json_t *values, json_t *value,
                   struct error *error)
{
    if (json_array_append_new(values, value) != 0)
        return false;
    return json_array_size(values) <= LIST_MOST ||
           MISUSE(error, "%s%s: a list holds at most %d values", option_dashes(option),
                  option->name, LIST_MOST);
}

/* "first..last", with "+step" or "xfactor" after it. */
static bool read_range(const struct option_spec *option, const char *text, json_t *values,
                       struct error *error)
{
    char *from = text_copy(text);
    char *dots = strstr(from, "..");
    char *to = dots ? dots + 2 : from;
    if (dots)
        *dots = '\0';
    char *sign = *to ? strpbrk(to + 1, "+xX") : NULL;
    const bool geometric = sign && *sign != '+';
    const double step = sign ? read_number(sign + 1, geometric ? OPTION_INTEGER : option->kind) : 1;
    if (sign)
        *sign = '\0';
    const double first = read_number(from, option->kind);
    const double last = read_number(to, option->kind);
    free(from);
    if (!in_range(option, first) || !in_range(option, last)) {
        refuse(option, text, error);
        return MISUSE(error, "%s, and ranges such as " RANGES, error->message);
    }
    if (first > last || !isfinite(step) || (geometric ? step < 2 || first <= 0 : step <= 0))
        return MISUSE(error, "%s%s: the range '%.80s' must rise, as in " RANGES,
                      option_dashes(option), option->name, text);
    for (size_t i = 0;; i++) {
        double value = geometric ? first * pow(step, (double)i) : first + step * (double)i;
        /* Fractional steps land a rounding error away from 0 and from the end. */
        const double slack = is_whole(option) ? 0 : step * 1e-9;
        if (value > last + slack)
            return true;
        value = fabs(value) < slack ? 0 : value;
        if (!append(option, values, value_of_real(value), error))
            return false;
    }
}

bool option_list(const struct option_spec *option, const char *text, json_t *values,
                 struct error *error)
{
    if (option->repeated)
        return append(option, values, option_value(option, text, error), error);
    char *copy = text_copy(text);
    bool valid = true;
    for (char *rest = copy, *item; valid && (item = strsep(&rest, ","));) {
        if (is_numeric(option) && item > copy && item[0] == '0' && strspn(item, "0123456789") == 3)
            valid = MISUSE(
                error, "%s%s: in '%.80s' the comma would make a list; write thousands without one",
                option_dashes(option), option->name, text);
        text_trim(item);
        /* A list that a loop has put together often ends in a comma. */
        if (valid && (*item || rest || item == copy))
            valid = is_numeric(option) && strstr(item, "..")
                        ? read_range(option, item, values, error)
                        : append(option, values, option_value(option, item, error), error);
    }
    free(copy);
    return valid;
}

/* Lists such as 64,128 and 0,1 are so common that they leave no doubt. */
char *option_doubt(const struct option_spec *option, const char *text)
{
    if (!is_numeric(option) || !strchr(text, ',') || text[strspn(text, "-0123456789,")])
        return NULL;
    char *copy = text_copy(text);
    char *single = NULL;
    size_t count = 0;
    bool is_usual = true;
    for (char *rest = copy, *item; (item = strsep(&rest, ",")) && *item; count++) {
        const double value = read_number(item, option->kind);
        is_usual &=
            is_whole(option) ? frexp(value, &(int){0}) == 0.5 : value == 0 || fabs(value) == 1;
        text_add(&single, is_whole(option) ? "" : ".", "%s", item);
    }
    const bool could_be_one = (is_whole(option) ? quantity_is_grouped(text, ',') : count == 2) &&
                              single && in_range(option, read_number(single, option->kind));
    char *doubt =
        could_be_one && !is_usual
            ? text_format("%s%s %.80s is a list of %zu values; for one number, write %.80s",
                          option_dashes(option), option->name, text, count, single)
            : NULL;
    free(single);
    free(copy);
    return doubt;
}
