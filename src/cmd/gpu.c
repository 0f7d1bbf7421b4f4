/* gpu: allocation of cuBLAS outputs. */
#include "lab/gpu/gpu.h"
#include "base/record.h"
#include "base/text.h"
#include "cmd/measure.h"
#include "cmd/options.h"
#include "output/views/views.h"

#include <stdlib.h>

static int gpu(const struct invocation *call)
{
    return tabulate(call, (struct presets){0});
}

static void present(const struct plan *plan, struct page *page)
{
    view_table(plan, page);
    const json_t *rows = record_get(page->result, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!record_has(row, "api_stats"))
            continue;
        char *heading = text_format("CUDA calls in the last trial of row %zu", i + 1);
        page_heading(page, heading);
        page_table(page, value_of_spaced("call share total_ms calls mean_us min_us max_us sd_us"),
                   record_get(row, "api_stats"));
        free(heading);
    }
}

static const struct option_spec api_stats = {
    .name = "api-stats", .setting = "api_stats", .help = "time each CUDA call"};
static const struct option_spec *const options[] = {&api_stats, &option_seconds, TABLE_OPTIONS,
                                                    NULL};

const struct command command_gpu = {
    .name = "gpu",
    .summary = "What does allocating a cuBLAS output cost?",
    .experiment = &experiment_gpu,
    .takes_lists = true,
    .options = options,
    .main = gpu,
    .present = present,
};
