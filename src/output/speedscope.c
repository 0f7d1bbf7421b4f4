/* The stacks, as the speedscope viewer reads them. */
#include "output/format.h"

#include "base/record.h"

static bool write_speedscope(FILE *stream, const struct page *page, struct error *error)
{
    (void)error;
    const json_t *frames = record_get(page->stacks, "frames");
    json_t *shared = json_array();
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        json_array_append_new(shared, json_pack("{sO sO* sO*}", "name", record_get(frame, "name"),
                                                "file", record_get(frame, "file"), "line",
                                                record_get(frame, "line")));
    }
    const json_t *stacks = record_get(page->stacks, "stacks");
    json_t *samples = json_array();
    json_t *weights = json_array();
    double total = 0;
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        json_array_append(samples, record_get(json_array_get(stacks, i), "frames"));
        json_array_append(weights, record_get(json_array_get(stacks, i), "weight"));
        total += record_real(json_array_get(stacks, i), "weight");
    }
    json_t *profile =
        json_pack("{ss ss ss si so so so}", "type", "sampled", "name", "the cost of page faults",
                  "unit", "microseconds", "startValue", 0, "endValue", value_of_real(total),
                  "samples", samples, "weights", weights);
    json_t *file = json_pack("{ss ss so s{so} s[o]}", "$schema",
                             "https://www.speedscope.app/file-format-schema.json", "exporter",
                             "gemmfault", "name", value_of_text(page->title ? page->title : ""),
                             "shared", "frames", shared, "profiles", profile);
    json_dumpf(file, stream, JSON_COMPACT | RECORD_DUMP_FLAGS);
    fputc('\n', stream);
    json_decref(file);
    return true;
}

const struct format format_speedscope = {
    .name = "speedscope", .wants_stacks = true, .write = write_speedscope};
