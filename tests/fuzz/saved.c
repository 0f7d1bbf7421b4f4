/* Reads a saved file, and lays it out in every format, as report does. */
#include "engine/saved.h"
#include "base/record.h"
#include "cmd/measure.h"
#include "engine/table.h"
#include "experiment/experiments.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void render(const struct plan *plan)
{
    struct page page = {
        .result = table_build(plan, true), .table = "rows", .columns = measure_columns(plan)};
    measure_present(plan, &page);
    FILE *sink = fopen("/dev/null", "we");
    for (size_t i = 0; sink && format_name(i); i++)
        format_find(format_name(i))->write(sink, &page, &(struct error){0});
    if (sink)
        fclose(sink);
    page_free(&page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *stream = fmemopen(NULL, size + 1, "w+");
    if (!stream)
        return 0;
    fwrite(data, 1, size, stream);
    rewind(stream);
    struct plan *plan = saved_read_stream(stream, "input", experiments, &(struct error){0});
    fclose(stream);
    if (plan)
        render(plan);
    plan_free(plan);
    return 0;
}
