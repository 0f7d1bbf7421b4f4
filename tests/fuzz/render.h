/* Lays a plan or a profile out in every format, as a command does. */
#ifndef GEMMFAULT_TESTS_FUZZ_RENDER_H
#define GEMMFAULT_TESTS_FUZZ_RENDER_H

#include "cmd/measure.h"
#include "cmd/profiles.h"
#include "engine/table.h"
#include "output/views/views.h"
#include "program/trace/tracing.h"

static inline void render_page(struct page page)
{
    view_provenance(&page);
    FILE *sink = fopen("/dev/null", "we");
    for (size_t i = 0; sink && format_name(i); i++)
        format_find(format_name(i))->write(sink, &page, &(struct error){0});
    if (sink)
        fclose(sink);
    page_free(&page);
}

static inline void render_plan(const struct plan *plan)
{
    struct page page = {
        .result = table_build(plan, true), .table = "rows", .columns = measure_columns(plan)};
    measure_present(plan, &page);
    render_page(page);
}

static inline void render_profile(const struct profile *profile, struct period period)
{
    for (int pictures = 0; pictures < 2; pictures++) {
        struct page page = {
            .table = "rows", .columns = tracing_columns("calls"), .has_pictures = pictures};
        profiles_present(profile, period, &page);
        render_page(page);
    }
}

#endif
