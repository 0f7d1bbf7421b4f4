#include "engine/settings.h"

#include "base/heap.h"
#include "base/record.h"

#include <math.h>

#define TRIAL_SECONDS_DEFAULT 0.1
#define UNLIMITED "all"

enum type { TYPE_COUNT, TYPE_REAL, TYPE_FLAG, TYPE_TEXT, TYPE_VALUE };

/* A setting is saved under the name that it has in the struct. */
#define MEMBER(kind, name)                                                                         \
    {                                                                                              \
#name, TYPE_##kind, offsetof(struct settings, name)                                        \
    }
static const struct setting_member {
    const char *key;
    enum type type;
    size_t offset;
} members[] = {
    MEMBER(COUNT, rounds),       MEMBER(COUNT, most_rounds),
    MEMBER(REAL, time_limit),    MEMBER(FLAG, sequential),
    MEMBER(COUNT, seed),         MEMBER(REAL, margin),
    MEMBER(TEXT, baseline),      MEMBER(COUNT, reps),
    MEMBER(REAL, memory),        MEMBER(REAL, trial_seconds),
    MEMBER(FLAG, quiet),         MEMBER(REAL, seconds),
    MEMBER(FLAG, lock_time),     MEMBER(FLAG, bystander),
    MEMBER(FLAG, api_stats),     MEMBER(TEXT, input),
    MEMBER(TEXT, prepare),       MEMBER(TEXT, check),
    MEMBER(REAL, timeout),       MEMBER(REAL, candidate_timeout),
    MEMBER(REAL, memory_cap),    MEMBER(VALUE, variables),
    MEMBER(VALUE, wrapper),      MEMBER(VALUE, prefix),
    MEMBER(TEXT, missing),       MEMBER(COUNT, min_size),
    MEMBER(COUNT, runs),         MEMBER(FLAG, exhaustive),
    MEMBER(FLAG, same_output),   MEMBER(VALUE, candidates),
    MEMBER(VALUE, threads),      MEMBER(COUNT, callers),
    MEMBER(TEXT, boundary),      MEMBER(REAL, unprimed_idle),
    MEMBER(TEXT, remedy),        MEMBER(FLAG, screens),
    MEMBER(FLAG, strict_limit),  MEMBER(TEXT, like),
    MEMBER(TEXT, language),      MEMBER(REAL, traced_calls),
    MEMBER(REAL, traced_faults), MEMBER(REAL, traced_fresh_calls),
    MEMBER(TEXT, preset),        MEMBER(FLAG, verified_only),
    MEMBER(TEXT, named_remedy),  MEMBER(TEXT, advice_for),
};

const char *settings_key(size_t index)
{
    return index < LENGTH(members) ? members[index].key : NULL;
}

struct settings settings_none(void)
{
    struct settings settings = {0};
    for (const struct setting_member *member = members; member < members + LENGTH(members);
         member++) {
        void *place = (char *)&settings + member->offset;
        if (member->type == TYPE_REAL)
            *(double *)place = NAN;
    }
    return settings;
}

static void read_member(const struct setting_member *member, const json_t *record, void *place)
{
    switch (member->type) {
    case TYPE_COUNT:
        *(size_t *)place = record_count(record, member->key);
        break;
    case TYPE_REAL:
        *(double *)place = record_is(record, member->key, UNLIMITED)
                               ? (double)INFINITY
                               : record_real(record, member->key);
        break;
    case TYPE_FLAG:
        *(bool *)place = record_flag(record, member->key);
        break;
    case TYPE_TEXT:
        *(const char **)place = record_text(record, member->key);
        break;
    case TYPE_VALUE:
        *(json_t **)place = json_object_get(record, member->key);
        break;
    }
}

void settings_read(struct settings *settings, const json_t *record)
{
    for (const struct setting_member *member = members; member < members + LENGTH(members);
         member++)
        if (record_has(record, member->key))
            read_member(member, record, (char *)settings + member->offset);
}

static json_t *value_of_member(const struct setting_member *member, const struct settings *settings)
{
    const void *place = (const char *)settings + member->offset;
    switch (member->type) {
    case TYPE_COUNT:
        return json_integer((json_int_t)(*(const size_t *)place));
    case TYPE_REAL:
        return isinf(*(const double *)place) ? json_string(UNLIMITED)
                                             : value_of_real(*(const double *)place);
    case TYPE_FLAG:
        return json_boolean(*(const bool *)place);
    case TYPE_TEXT:
        return value_of_text(*(const char *const *)place);
    case TYPE_VALUE:
        break;
    }
    return *(json_t *const *)place ? json_incref(*(json_t *const *)place) : json_null();
}

void settings_write(const struct settings *settings, json_t *record)
{
    struct settings recorded = settings_none();
    settings_read(&recorded, record);
    for (const struct setting_member *member = members; member < members + LENGTH(members);
         member++) {
        json_t *value = value_of_member(member, settings);
        json_t *before = value_of_member(member, &recorded);
        if (!json_equal(value, before))
            json_object_set(record, member->key, value);
        json_decref(before);
        json_decref(value);
    }
}

void settings_complete(struct settings *settings)
{
    if (isnan(settings->memory))
        settings->memory = WINDOW_DEFAULT_MIB * 0x1p20;
    if (isnan(settings->trial_seconds))
        settings->trial_seconds = TRIAL_SECONDS_DEFAULT;
    if (isnan(settings->seconds))
        settings->seconds = SECONDS_DEFAULT;
}
