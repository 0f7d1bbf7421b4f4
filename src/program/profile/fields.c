#include "program/profile/fields.h"

#include "base/record.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

#define FIELD(name)                                                                                \
    {                                                                                              \
#name, offsetof(OWNER, name),                                                              \
            _Generic(((OWNER *)NULL)->name, double: FIELD_NUMBER, bool: FIELD_FLAG, const char *: FIELD_TEXT)       \
    }

// clang-format off
#define OWNER struct frame
const struct field frame_fields[] = {
    FIELD(function), FIELD(file), FIELD(line), FIELD(object), FIELD(own), FIELD(language),
    FIELD(source), {0}};
#undef OWNER

#define OWNER struct traced_run
const struct field run_fields[] = {
    FIELD(rank), FIELD(ranks), FIELD(host), FIELD(job), FIELD(launcher),
    FIELD(page_bytes), FIELD(thp_bytes), FIELD(cpus), FIELD(numa_nodes), FIELD(thp_enabled),
    FIELD(free_page_reporting),
    FIELD(small_seconds_per_gib), FIELD(huge_seconds_per_gib), FIELD(read_first_seconds_per_gib),
    FIELD(yield_seconds), FIELD(startup_faults), FIELD(process_concurrency), FIELD(own_faults),
    FIELD(bystander_share), FIELD(programs), FIELD(abstainers),
    FIELD(sampled), FIELD(in_workers), FIELD(under_fix), FIELD(lost_regions), FIELD(watched),
    FIELD(unobserved), FIELD(unresolved), FIELD(unseen_routines), FIELD(damaged),
    FIELD(ended), FIELD(failure), {0}};
#undef OWNER

#define OWNER struct call_counts
const struct field call_fields[] = {
    FIELD(calls), FIELD(fresh_calls), FIELD(ambiguous_calls), FIELD(total_seconds),
    FIELD(total_faults), FIELD(huge_samples), FIELD(huge_share), FIELD(offset), FIELD(threads),
    FIELD(huge), {0}};
#undef OWNER

#define OWNER struct stack_sample
const struct field sample_fields[] = {
    FIELD(kind), FIELD(pending_bytes), FIELD(bytes_min), FIELD(bytes_max), FIELD(huge_share),
    FIELD(faulting_threads), FIELD(faults_per_page), FIELD(callee), {0}};
#undef OWNER

#define OWNER struct traced_process
const struct field process_fields[] = {
    FIELD(pid), FIELD(parent), FIELD(name), FIELD(start_seconds), FIELD(end_seconds),
    FIELD(faults), FIELD(user_seconds), FIELD(system_seconds), FIELD(peak_bytes),
    FIELD(faulted_bytes), FIELD(refaulted_bytes), {0}};
#undef OWNER

#define OWNER struct traced_region
const struct field region_fields[] = {
    FIELD(name), FIELD(entries), FIELD(seconds), FIELD(faults), FIELD(major_faults),
    FIELD(user_seconds), FIELD(system_seconds), {0}};
#undef OWNER

#define OWNER struct tick
const struct field tick_fields[] = {
    FIELD(seconds), FIELD(faults), FIELD(major_faults), FIELD(user_seconds), FIELD(system_seconds),
    FIELD(busy_seconds), FIELD(file_seconds), FIELD(resident_bytes), FIELD(peak_bytes), {0}};
#undef OWNER

#define OWNER struct burst
const struct field burst_fields[] = {
    FIELD(from), FIELD(blocks), FIELD(faulted_bytes), FIELD(refaulted_bytes), FIELD(curable_bytes),
    FIELD(import_faults), FIELD(stranded_bytes), FIELD(later_bytes), {0}};
#undef OWNER
// clang-format on

/* NULL if it is unknown, or false. */
static json_t *value_of_field(const struct field *field, const void *item)
{
    const void *member = (const char *)item + field->offset;
    if (field->kind == FIELD_NUMBER)
        return isfinite(*(const double *)member) ? value_of_real(*(const double *)member) : NULL;
    if (field->kind == FIELD_FLAG)
        return *(const bool *)member ? json_true() : NULL;
    return **(const char *const *)member ? value_of_text(*(const char *const *)member) : NULL;
}

static void set_field(const struct field *field, void *item, const json_t *value,
                      struct profile *profile)
{
    void *member = (char *)item + field->offset;
    if (field->kind == FIELD_NUMBER)
        *(double *)member = value_real(value);
    else if (field->kind == FIELD_FLAG)
        *(bool *)member = json_is_true(value);
    else
        *(const char **)member = profile_text(profile, value_string(value));
}

json_t *fields_record(const struct field *fields, const void *item)
{
    json_t *record = json_object();
    for (const struct field *field = fields; field->key; field++)
        json_object_set_new(record, field->key, value_of_field(field, item));
    return record;
}

void fields_update(const struct field *fields, void *item, const json_t *record,
                   struct profile *profile)
{
    for (const struct field *field = fields; field->key; field++)
        if (json_object_get(record, field->key))
            set_field(field, item, json_object_get(record, field->key), profile);
}

void fields_read(const struct field *fields, void *item, const json_t *record,
                 struct profile *profile)
{
    for (const struct field *field = fields; field->key; field++)
        set_field(field, item, json_object_get(record, field->key), profile);
}

json_t *burst_array(const struct burst *burst)
{
    json_t *array = json_pack("[I]", (json_int_t)burst->sample + 1);
    for (const struct field *field = burst_fields; field->key; field++) {
        json_t *value = value_of_field(field, burst);
        json_array_append_new(array, value ? value : json_null());
    }
    return array;
}

struct burst burst_of_array(const json_t *array)
{
    struct burst burst = {0};
    for (size_t i = 0; burst_fields[i].key; i++)
        set_field(&burst_fields[i], &burst, json_array_get(array, i + 1), NULL);
    return burst;
}
