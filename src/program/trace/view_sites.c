#include "program/trace/tracing.h"

#include "base/record.h"
#include "output/views/views.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_MOST = 8, BARS_MOST = 15 };
/* Of the whole cost; less is not worth a line. */
#define SHARE_LEAST 0.02

struct brief view_seconds(double seconds)
{
    struct brief text;
    const int decimals = seconds >= 10 || seconds <= 0 ? 0
                         : seconds >= 1                ? 1
                         : seconds >= 0.1              ? 2
                                                       : 3;
    snprintf(text.text, sizeof text.text, "%.*f s", decimals,
             seconds > 0 ? fmax(seconds, 0.001) : 0);
    return text;
}

static void add_output(char **text, const json_t *rows, const json_t *ids)
{
    const json_t *row =
        json_array_get(rows, (size_t)json_integer_value(json_array_get(ids, 0)) - 1);
    if (record_has(row, "n"))
        text_add(text, ", ", "the output of %s %zu x %zu x %zu%s", record_text(row, "routine"),
                 record_count(row, "n"), record_count(row, "m"), record_count(row, "k"),
                 json_array_size(ids) > 1 ? " and others" : "");
}

static void add_blocks(char **text, const struct site *site)
{
    const double blocks = fmax(1, round(site->blocks));
    text_add(text, ": ", "%.0f block%s of %s", blocks, blocks == 1 ? "" : "s",
             text_size(site->bytes_min).text);
    if (site->bytes_max > 1.1 * site->bytes_min)
        text_add(text, " to ", "%s", text_size(site->bytes_max).text);
    if (site->costliest->read_share > 0.5)
        text_add(text, ", ", "read before they are written");
}

static void view_site(const struct site *site, struct page *page)
{
    const struct stack_cost *stack = site->costliest;
    char *text = stack_is(stack, "unknown") ? NULL : site_text(site->frame);
    if (stack_is(stack, "file")) {
        page_fact(page, view_seconds(site->seconds).text, "%s: a mapped file of %s", text,
                  text_size(site->bytes_max).text);
        free(text);
        return;
    }
    if (stack_is(stack, "unknown"))
        text_add(&text, ": ", "%s of memory", text_size(site->faulted_bytes).text);
    else if (stack_is(stack, "small"))
        text_add(&text, ": ", "%s of small objects%s", text_size(site->faulted_bytes).text,
                 site->refault_seconds > site->seconds / 2 ? ", in a heap that is trimmed" : "");
    else
        add_blocks(&text, site);
    const double refaults = site->refault_seconds / site->seconds;
    if (refaults < 0.1)
        text_add(&text, ", ", "first touches");
    else if (refaults < 0.9)
        text_add(&text, ", ", "with refaults as %.0f%% of the cost", 100 * refaults);
    add_output(&text, record_get(page->result, "rows"), site->row_ids);
    page_fact(page, view_seconds(site->seconds).text, "%s", text);
    free(text);
}

void view_sites(const struct tracing *tracing, struct page *page)
{
    const struct run_cost *sum = &tracing->sum;
    const double least = fmax(SHARE_LEAST * sum->seconds, 0.001);
    size_t shown = 0;
    size_t others = 0;
    double other_seconds = 0;
    for (size_t i = 0; i < tracing->site_count; i++) {
        const struct site *site = &tracing->sites[i];
        if (site->costliest->is_startup)
            continue;
        if (shown < LINES_MOST && site->seconds >= least) {
            view_site(site, page);
            shown++;
        } else {
            other_seconds += site->seconds;
            others++;
        }
    }
    if (other_seconds >= least)
        page_fact(page, view_seconds(other_seconds).text, "%zu smaller site%s", others,
                  others == 1 ? "" : "s");
    if (sum->call_seconds >= least)
        page_fact(page, view_seconds(sum->call_seconds).text,
                  "inside BLAS calls: pages that fault more than once");
    if (sum->startup_seconds >= least)
        page_fact(page, view_seconds(sum->startup_seconds).text,
                  "start-up: imports, loading code, and the BLAS's own buffers");
    if (sum->unexplained_seconds >= least)
        page_fact(page, view_seconds(sum->unexplained_seconds).text,
                  "unexplained: stacks, static arrays, mapped files, or copies after a fork");
}

static void add_bar(json_t *bars, char *name, const char *phase, double seconds, double refaults)
{
    json_t *bar = json_object();
    record_give_text(bar, "site", name);
    record_set_real(bar, "cost_seconds", seconds);
    record_set_real(bar, "refaults", refaults);
    record_set_real(bar, phase, seconds - refaults);
    json_array_append_new(bars, bar);
}

void view_site_plot(const struct tracing *tracing, struct page *page)
{
    const struct run_cost *sum = &tracing->sum;
    json_t *bars = json_array();
    for (size_t i = 0; i < tracing->site_count && json_array_size(bars) < BARS_MOST; i++) {
        const struct site *site = &tracing->sites[i];
        if (!site->costliest->is_startup && site->seconds >= SHARE_LEAST / 4 * sum->seconds)
            add_bar(bars, site_text(site->frame), "first_touches", site->seconds,
                    site->refault_seconds);
    }
    if (sum->call_seconds > 0)
        add_bar(bars, text_copy("repeated in BLAS calls"), "other_faults", sum->call_seconds, 0);
    add_bar(bars, text_copy("start-up"), "other_faults", sum->startup_seconds, 0);
    add_bar(bars, text_copy("unexplained"), "other_faults", sum->unexplained_seconds, 0);
    page->plot = (struct plot){
        .title = text_format("Page faults cost about %s of %s", view_seconds(sum->seconds).text,
                             view_seconds(sum->run_seconds).text),
        .rows = bars,
        .bare_names = true,
        .value = "cost_seconds",
        .label = "seconds",
        .phases = value_of_spaced("refaults first_touches other_faults"),
        .names = value_of_spaced("site"),
    };
    view_captions(NULL, page,
                  "By the place that allocated the memory; estimated from bytes and page sizes");
}

/* In microseconds, since the tools want whole numbers. Takes over the text. */
static void add_stack(json_t *stacks, char *text, double seconds)
{
    const double weight = fmax(0, value_real(json_object_get(stacks, text))) + round(1e6 * seconds);
    if (weight > 0)
        json_object_set_new(stacks, text, value_of_real(weight));
    free(text);
}

static char *folded(const struct call_stack *stack)
{
    char *text = text_copy(stack->depth ? "" : "[other places]");
    for (size_t i = stack->depth; i-- > 0;) {
        char *name = site_text(stack->frames[i]);
        for (char *at = name; (at = strchr(at, ';'));)
            *at = ':';
        text_add(&text, ";", "%s", name);
        free(name);
    }
    return text;
}

void view_stacks(const struct tracing *tracing, struct page *page)
{
    page->stacks = json_object();
    double startup = tracing->sum.startup_seconds;
    const struct profile *profile = tracing->profile;
    double *seconds = heap_array(profile->stack_count, sizeof *seconds);
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        for (size_t i = 0; i < cost->count; i++) {
            seconds[cost->stacks[i].sample->stack->id - 1] += cost->stacks[i].seconds;
            if (cost->stacks[i].is_startup)
                startup -= cost->stacks[i].seconds;
        }
    }
    for (size_t i = 0; i < profile->stack_count; i++)
        add_stack(page->stacks, folded(profile->stacks[i]), seconds[i]);
    free(seconds);
    add_stack(page->stacks, text_copy("[repeated in BLAS calls]"), tracing->sum.call_seconds);
    add_stack(page->stacks, text_copy("[start-up]"), startup);
    add_stack(page->stacks, text_copy("[unexplained]"), tracing->sum.unexplained_seconds);
}
