#include "program/trace/tracing.h"

#include "base/record.h"
#include "output/views/views.h"

#include <stdlib.h>
#include <string.h>

/* A terminal's screen holds fewer. */
enum { SITES_ON_SCREEN = 4, SITES_IN_REPORT = 12, CALLS_MOST = 3 };
/* Less is not worth a line: of the whole cost, and of a site's. */
#define SHARE_LEAST 0.02
#define CALL_SHARE_LEAST 0.1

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

/* As in "from np.roll in numpy", or "from conv2d (40%) and relu (30%) in torch". */
static void add_calls(char **text, const struct site *site)
{
    const struct origin *first = &site->calls->origin;
    const bool is_alone = site->calls->seconds > (1 - CALL_SHARE_LEAST) * site->seconds;
    const char *package = first->package.text;
    json_t *names = json_array();
    for (size_t i = 0; i < site->call_count && i < CALLS_MOST; i++) {
        const struct origin *origin = &site->calls[i].origin;
        const double share = site->calls[i].seconds / site->seconds;
        /* The line itself says that it calls malloc. */
        if (!*origin->call || (i && share < CALL_SHARE_LEAST) ||
            (!origin->entry && stack_is(site->calls[i].costliest, origin->call)))
            continue;
        json_array_append_new(
            names,
            value_taking_text(is_alone ? text_copy(origin->call)
                                       : text_format("%s (%.0f%%)", origin->call, 100 * share)));
        package = strcmp(package, origin->package.text) == 0 ? package : "";
    }
    char *list = json_array_size(names) ? view_listed(names, " and ") : text_copy("");
    if (*package)
        text_add(&list, " in ", "%s", package);
    if (*list && (site->frame->own || (first->entry && first->entry != site->frame)))
        text_add(text, ", ", "from %s", list);
    free(list);
    json_decref(names);
}

static void add_memory(char **text, const struct site *site)
{
    const struct stack_cost *stack = site->costliest;
    /* Not of the seconds, of which first touches have a part that is only assumed. */
    const double refaults = site->refaulted_bytes / site->faulted_bytes;
    if (stack_is(stack, "file"))
        text_add(text, ": ", "a mapped file of %s", text_size(site->bytes_max).text);
    else if (stack_is(stack, "unknown"))
        text_add(text, ": ", "%s of memory", text_size(site->faulted_bytes).text);
    else if (stack_is(stack, "small"))
        text_add(text, ": ", "%s of small objects%s", text_size(site->faulted_bytes).text,
                 refaults > 0.5 ? ", in a heap that is trimmed" : "");
    else
        add_blocks(text, site);
    if (refaults < 0.1)
        text_add(text, ", ", "first touches");
    else if (refaults >= 0.1 && refaults < 0.6)
        text_add(text, ", ", "%.0f%% refaults", 100 * refaults);
}

#define NO_OWN_LINE "No line of yours is on its stack."

/* `given` has the remarks on the sites above, which are not made twice. */
static void view_site(const struct tracing *tracing, const struct site *site, json_t *given,
                      struct page *page)
{
    char *place = stack_is(site->costliest, "unknown") ? NULL : site_text(site->frame);
    char *text = NULL;
    add_memory(&text, site);
    add_calls(&text, site);
    if (site->output_seconds > site->seconds / 2)
        add_output(&text, record_get(page->result, "rows"), site->row_ids);
    char *caller = site->caller ? site_text(site->caller) : NULL;
    if (caller)
        text_add(&text, "; ", "%scalled from %s",
                 site->elsewhere_seconds > 0 ? "most costly when " : "", caller);
    if (site->frame && !site->frame->own && !array_holds(given, NO_OWN_LINE)) {
        text_add(&text, ". ", NO_OWN_LINE);
        array_add_once(given, NO_OWN_LINE);
    }
    const bool is_new = site->advice && !array_holds(given, site->advice);
    page_item(page, &(struct item){.label = view_seconds(site->seconds).text,
                                   .share = site->seconds / tracing->sum.seconds,
                                   .name = place,
                                   .text = text,
                                   .code = site->frame ? site->frame->source : NULL,
                                   .remark = is_new ? site->advice : NULL});
    if (is_new)
        array_add_once(given, site->advice);
    free(caller);
    free(text);
    free(place);
}

static void view_rest(const struct run_cost *sum, double seconds, const char *text,
                      struct page *page)
{
    if (seconds >= fmax(SHARE_LEAST * sum->seconds, 0.001))
        page_item(page, &(struct item){.label = view_seconds(seconds).text,
                                       .share = seconds / sum->seconds,
                                       .text = text});
}

void view_sites(const struct tracing *tracing, struct page *page)
{
    const struct run_cost *sum = &tracing->sum;
    json_t *given = json_array();
    size_t room = page->is_report ? SITES_IN_REPORT : SITES_ON_SCREEN;
    size_t others = 0;
    double other_seconds = 0;
    for (size_t i = 0; i < tracing->site_count; i++) {
        const struct site *site = &tracing->sites[i];
        if (site->costliest->is_startup)
            continue;
        if (room && site->seconds >= fmax(SHARE_LEAST * sum->seconds, 0.001)) {
            view_site(tracing, site, given, page);
            room--;
        } else {
            other_seconds += site->seconds;
            others++;
        }
    }
    char *text = text_format("%zu smaller site%s, which --table sites lists", others,
                             others == 1 ? "" : "s");
    view_rest(sum, other_seconds, text, page);
    view_rest(sum, sum->call_seconds, "inside BLAS calls: pages that fault more than once", page);
    view_rest(sum, sum->startup_seconds,
              "start-up: imports, loading code, and the BLAS's own buffers", page);
    view_rest(sum, sum->unexplained_seconds,
              "unexplained: stacks, static arrays, mapped files, or copies after a fork", page);
    free(text);
    json_decref(given);
}
