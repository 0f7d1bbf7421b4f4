#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "blas/shape.h"
#include "engine/table.h"
#include "lab/gemm/gemm.h"
#include "lab/measure/measure.h"
#include "output/views/views.h"

#include <stdlib.h>

char *view_gemm_case(const json_t *row)
{
    const struct shape shape = shape_of(row);
    char *text = text_format("%s%s, C %zu x %zu (%s), k %zu", record_text(row, "type"),
                             record_text(row, "routine"), shape.n, shape.m,
                             text_size(shape_output_extent(&shape)).text, shape.k);
    json_t *told = experiment_defaults(&experiment_gemm);
    static const char *const said[] = {"routine", "type", "n", "m", "k", "blas"};
    for (size_t i = 0; i < LENGTH(said); i++)
        json_object_set(told, said[i], json_object_get(row, said[i]));
    json_t *arguments = experiment_arguments(&experiment_gemm, row, told);
    char *rest = value_command(arguments);
    if (*rest)
        text_add(&text, ", ", "%s", rest);
    free(rest);
    json_decref(arguments);
    json_decref(told);
    return text;
}

static struct brief number(const json_t *row, const char *key)
{
    return record_has(row, key) ? text_number(record_real(row, key)) : (struct brief){"unknown"};
}

static void view_time(struct page *page, const json_t *row)
{
    char *time = view_interval(row_interval(row, "ms"), " ms a call");
    page_fact(page, "time", "%s, from %zu trial%s of %.0f calls", time, record_count(row, "trials"),
              record_count(row, "trials") == 1 ? "" : "s", record_real(row, "reps"));
    free(time);
    if (record_has(row, "alloc_ms"))
        page_fact(page, "phases", "allocate %s ms, prefault %s ms, GEMM %s ms, free %s ms",
                  number(row, "alloc_ms").text, number(row, "prefault_ms").text,
                  number(row, "gemm_ms").text, number(row, "free_ms").text);
    else
        page_fact(page, "phases", "prefault %s ms, GEMM %s ms; mapping and unmapping are not timed",
                  number(row, "prefault_ms").text, number(row, "gemm_ms").text);
    page_fact(page, "CPU time", "user %s ms, system %s ms a call, over all threads",
              number(row, "user_ms").text, number(row, "system_ms").text);
    page_fact(page, "rate", "%s GFLOP/s, %s GB/s of output", number(row, "gflops").text,
              number(row, "output_gbps").text);
}

static void view_memory(struct page *page, const json_t *row)
{
    page_fact(page, "faults", "%s a call, for %.0f base pages", number(row, "faults").text,
              record_real(row, "pages"));
    if (record_has(row, "huge_share"))
        page_fact(page, "huge pages", "%.0f%% of C", 100 * record_real(row, "huge_share"));
    else
        page_fact(page, "huge pages", "unknown, because /proc/self cannot be read");
    page_fact(page, "system-wide", "TLB interrupts %s a call, compaction stalls %s a call",
              number(row, "tlb_ipis").text, number(row, "compaction_stalls").text);
    page_fact(page, "memory", "peak %s MiB; C by NUMA node %s", number(row, "peak_rss_mib").text,
              record_has(row, "nodes") ? record_text(row, "nodes") : "unknown");
    if (!record_is(row, "mitigate", "system"))
        page_fact(page, "speculation", "%s; the kernel's own mitigations are as they were",
                  record_text(row, "speculation"));
    if (record_flag(row, "verified"))
        page_fact(page, "result", "correct in the %.0f calls of each trial that were checked",
                  record_real(row, "checked_calls"));
}

void view_run(const struct plan *plan, struct page *page)
{
    const json_t *row = json_array_get(record_get(page->result, "rows"), 0);
    if (page->columns_chosen || !row_is_ok(row)) {
        if (!plan->settings.quiet)
            view_table(plan, page);
        return;
    }
    if (plan->settings.quiet) {
        page_text(page, "%.9f", record_real(row, "seconds"));
        return;
    }
    char *description = view_gemm_case(row);
    page_fact(page, "case", "%s", description);
    view_blas(page, row);
    view_time(page, row);
    view_memory(page, row);
    view_notes(page);
    view_outcome(plan->experiment, page, NULL);
    free(page->title);
    page->title = description;
}
