/* A growth as scripts read it. See docs/format.md. */
#include "program/trace/growth.h"

#include "base/record.h"

json_t *growth_columns(void)
{
    json_t *columns = value_of_spaced("change baseline_faulted_bytes");
    json_t *of_sites = tracing_columns("sites");
    json_array_extend(columns, of_sites);
    json_decref(of_sites);
    return columns;
}

/* Of a site that is gone, only the place is left. */
static json_t *pair_record(const struct site_pair *pair)
{
    json_t *record = site_record(pair->after ? pair->after : pair->before);
    static const char *const counts[] = {"blocks", "refaulted_bytes", "cost_seconds"};
    for (size_t i = 0; !pair->after && i < LENGTH(counts); i++)
        record_set_real(record, counts[i], pair->bytes_after);
    record_set_real(record, "faulted_bytes", pair->bytes_after);
    record_set_real(record, "baseline_faulted_bytes", pair->bytes_before);
    record_set_text(record, "change", pair->change);
    return record;
}

void growth_write(const struct growth *growth, json_t *result)
{
    json_t *summary = json_object();
    record_set_real(summary, "baseline_faulted_bytes", growth->before->sum.faulted_bytes);
    record_set_real(summary, "faulted_bytes", growth->after->sum.faulted_bytes);
    record_set_real(summary, "baseline_refaulted_bytes", growth->before->sum.refaulted_bytes);
    record_set_real(summary, "refaulted_bytes", growth->after->sum.refaulted_bytes);
    record_set_text(summary, "reason", growth->doubt);
    json_t *sites = json_array();
    for (size_t i = 0; i < growth->pair_count; i++)
        json_array_append_new(sites, pair_record(&growth->pairs[i]));
    json_object_update_new(result, json_pack("{s[] s[] so so}", "warnings", "rows", "summary",
                                             summary, "sites", sites));
}
