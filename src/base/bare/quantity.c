#include "base/bare/quantity.h"

#include <locale.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BLANKS " \t\r\n"

struct unit {
    const char *names; /* Each between spaces. */
    double value;
};

static const struct unit no_units[] = {{0}};
static const struct unit counts[] = {
    {" k ki ", 0x1p10}, {" m mi ", 0x1p20}, {" g gi ", 0x1p30}, {0}};
static const struct unit sizes[] = {{" b byte bytes ", 1},     {" k kb ki kib ", 0x1p10},
                                    {" m mb mi mib ", 0x1p20}, {" g gb gi gib ", 0x1p30},
                                    {" t tb ti tib ", 0x1p40}, {0}};
static const struct unit shares[] = {{" % percent ", 1}, {0}};
static const struct unit times[] = {{" us ", 1e-6},
                                    {" ms msec ", 1e-3},
                                    {" s sec secs second seconds ", 1},
                                    {" m min mins minute minutes ", 60},
                                    {" h hr hrs hour hours ", 3600},
                                    {" d day days ", 86400},
                                    {0}};
static const struct unit *const units_of[] = {[QUANTITY_NUMBER] = no_units,
                                              [QUANTITY_COUNT] = counts,
                                              [QUANTITY_BYTES] = sizes,
                                              [QUANTITY_PERCENT] = shares,
                                              [QUANTITY_SECONDS] = times};

static bool is_among(const char *word, size_t length, const char *names)
{
    char spaced[12] = " ";
    if (!length || length + 3 > sizeof spaced)
        return false;
    for (size_t i = 0; i < length; i++)
        spaced[i + 1] = (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] | ' ' : word[i]);
    spaced[length + 1] = ' ';
    return !memchr(word, ' ', length) && strstr(names, spaced);
}

/* Only a decimal one, and not "inf" or "0x10". */
static double take_number(const char **text)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return NAN;
    char *end;
    const double number = strtod_l(*text, &end, plain);
    freelocale(plain);
    if (end == *text || strspn(*text, DIGITS BLANKS "+-.eE") < (size_t)(end - *text))
        return NAN;
    *text = end + strspn(end, BLANKS);
    return number;
}

static double take_unit(const char **text, const struct unit *unit)
{
    const size_t length = strspn(*text, LETTERS "%");
    while (unit->names && !is_among(*text, length, unit->names))
        unit++;
    *text += length + strspn(*text + length, BLANKS);
    return unit->names ? unit->value : (double)NAN;
}

/* The rest of 1h30m, or of 1:30:00. With one colon, it is not clear which are the minutes. */
static double read_seconds(double first, const char *text)
{
    if (*text == ':') {
        double total = first;
        for (int part = 0; part < 2; part++, text += 3) {
            if (*text != ':' || strspn(text + 1, DIGITS) != 2 || text[1] > '5')
                return NAN;
            total = 60 * total + 10 * (text[1] - '0') + (text[2] - '0');
        }
        return text[strspn(text, BLANKS)] ? (double)NAN : total;
    }
    double total = first * take_unit(&text, times);
    while (!isnan(total) && *text && strchr(DIGITS, *text)) {
        const double number = take_number(&text);
        total += number * take_unit(&text, times);
    }
    return *text ? (double)NAN : total;
}

bool quantity_is_grouped(const char *text, char mark)
{
    text += strspn(text, BLANKS);
    const size_t first = strspn(text, DIGITS);
    if (!first || first > 3 || *text == '0' || text[first] != mark)
        return false;
    for (text += first; *text == mark && strspn(text + 1, DIGITS) == 3;)
        text += 4;
    return !text[strspn(text, BLANKS)];
}

double quantity_read(const char *text, enum quantity kind)
{
    const bool is_whole = kind == QUANTITY_COUNT || kind == QUANTITY_BYTES;
    if (is_whole && quantity_is_grouped(text, '.'))
        return NAN;
    double value = take_number(&text);
    if (*text && kind == QUANTITY_SECONDS)
        return read_seconds(value, text);
    const bool has_unit = *text;
    value *= has_unit ? take_unit(&text, units_of[kind]) : 1;
    if (*text || (is_whole && !(value > -0x1p62 && value < 0x1p62)))
        return NAN;
    const double whole = is_whole ? (double)(int64_t)value : value;
    if (whole == value)
        return value;
    return kind == QUANTITY_BYTES && has_unit && value > 0 ? whole + 1 : (double)NAN;
}

const char *quantity_answer(const char *word)
{
    if (is_among(word, strlen(word), " yes y on true 1 "))
        return "yes";
    return is_among(word, strlen(word), " no n off false 0 ") ? "no" : word;
}
