/* Lays a plan or a profile out in every format, as a command does. */
#ifndef GEMMFAULT_TESTS_FUZZ_RENDER_H
#define GEMMFAULT_TESTS_FUZZ_RENDER_H

#include "cmd/measure.h"
#include "cmd/profiles.h"
#include "engine/table.h"
#include "output/views/views.h"
#include "program/trace/growth.h"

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

/* Against its own first part. */
static inline void render_growth(const struct profile *profile)
{
    struct tracing tracings[] = {tracing_of(profile, (struct period){0, 0.1, NULL}),
                                 tracing_of(profile, WHOLE_RUN)};
    struct growth growth = growth_of(&tracings[0], &tracings[1]);
    struct page page = {.result = json_object(), .table = "sites", .columns = growth_columns()};
    growth_write(&growth, page.result);
    view_growth(&growth, &page);
    render_page(page);
    growth_free(&growth);
    tracing_free(&tracings[0]);
    tracing_free(&tracings[1]);
}

#endif
