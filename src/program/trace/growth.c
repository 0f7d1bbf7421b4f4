#include "program/trace/growth.h"

#include "base/record.h"
#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

/* A site that changes by less than either is the same. */
#define SHARE_LEAST 0.1
#define BYTES_LEAST 0x1p20
/* A line that has been rewritten is looked for only this near. */
enum { LINES_APART_MOST = 20 };

static const struct frame no_frame = {
    .function = "", .file = "", .object = "", .language = "", .source = ""};

static const struct frame *frame_of(const struct site *site)
{
    return site->frame ? site->frame : &no_frame;
}

static const char *path_of(const struct site *site)
{
    return *frame_of(site)->file ? frame_of(site)->file : frame_of(site)->object;
}

/* Checkouts lie in different folders, so paths are alike by how much of their ends they share. */
static size_t shared_folders(const char *first, const char *second)
{
    size_t folders = 0;
    for (size_t i = strlen(first), j = strlen(second); i && j && first[--i] == second[--j];)
        folders += first[i] == '/';
    return folders;
}

/* What two sites must share to be one. The caller frees it. */
static char *key_of(const struct site *site, bool with_text)
{
    const char *slash = strrchr(path_of(site), '/');
    return text_format("%s\n%s\n%s", slash ? slash + 1 : path_of(site), frame_of(site)->function,
                       with_text ? frame_of(site)->source : "");
}

/* The letters that an edit has left at the two ends of a line. */
static size_t shared_letters(const char *first, const char *second)
{
    size_t start = 0;
    while (first[start] && first[start] == second[start])
        start++;
    size_t end = 0;
    for (size_t i = strlen(first), j = strlen(second);
         i > start && j > start && first[--i] == second[--j];)
        end++;
    return start + end;
}

/* Lower is better. Lines with one text pair off in their order, wherever they have moved to. */
static double distance(const struct site *before, const struct site *after, bool with_text)
{
    const struct frame *first = frame_of(before);
    const struct frame *second = frame_of(after);
    const double apart = fabs(fmax(0, first->line) - fmax(0, second->line));
    const size_t letters = shared_letters(first->source, second->source);
    const bool is_alike = 2 * letters >= strlen(first->source) || !*second->source;
    if (!is_alike && apart > LINES_APART_MOST)
        return INFINITY;
    return (with_text ? fmax(0, second->line) : apart) - 0x1p31 * (double)(is_alike ? letters : 0) -
           0x1p40 * (double)shared_folders(path_of(before), path_of(after));
}

/* Each pair has one site at first. One that is matched takes the later site from another. */
static void match(struct growth *growth, bool with_text)
{
    json_t *waiting = json_object();
    for (size_t i = 0; i < growth->pair_count; i++) {
        const struct site_pair *pair = &growth->pairs[i];
        char *key = pair->after && !pair->before ? key_of(pair->after, with_text) : NULL;
        if (key)
            json_array_append_new(array_under(waiting, key), json_integer((json_int_t)i));
        free(key);
    }
    for (struct site_pair *pair = growth->pairs; pair < growth->pairs + growth->pair_count;
         pair++) {
        if (pair->after || !pair->before)
            continue;
        char *key = key_of(pair->before, with_text);
        const json_t *places = json_object_get(waiting, key);
        struct site_pair *best = NULL;
        double least = INFINITY;
        for (size_t i = 0; i < json_array_size(places); i++) {
            struct site_pair *other = &growth->pairs[json_integer_value(json_array_get(places, i))];
            const double apart =
                other->after ? distance(pair->before, other->after, with_text) : least;
            best = apart < least ? other : best;
            least = fmin(least, apart);
        }
        if (best) {
            pair->after = best->after;
            best->after = NULL;
        }
        free(key);
    }
    json_decref(waiting);
}

/* Those of a site that the other trace has, where this one names none. */
static double bytes_if_absent(const struct tracing *tracing, const struct site *other)
{
    for (size_t i = 0; i < tracing->site_count; i++)
        if (!tracing->sites[i].frame &&
            tracing->sites[i].faulted_bytes > other->faulted_bytes / 2 &&
            other->faulted_bytes < tracing->sum.faulted_bytes / 1000)
            return NAN;
    return tracing->sum.is_priced ? 0 : NAN;
}

static void name_change(const struct growth *growth, struct site_pair *pair)
{
    const double before =
        pair->before ? pair->before->faulted_bytes : bytes_if_absent(growth->before, pair->after);
    const double after =
        pair->after ? pair->after->faulted_bytes : bytes_if_absent(growth->after, pair->before);
    pair->bytes_before = before;
    pair->bytes_after = after;
    pair->change = isnan(after - before)                                            ? "unknown"
                   : !pair->before                                                  ? "new"
                   : !pair->after                                                   ? "gone"
                   : fabs(after - before) < fmax(BYTES_LEAST, SHARE_LEAST * before) ? "same"
                   : after > before                                                 ? "grown"
                                                                                    : "shrunk";
}

static const char *flaw_of(const struct tracing *tracing)
{
    if (!tracing->sum.is_priced)
        return "has no sites";
    if (!tracing->is_complete)
        return "is incomplete";
    if (tracing->failure)
        return "is of a program that failed";
    for (const struct run_cost *cost = tracing->costs; cost < tracing->costs + tracing->runs;
         cost++) {
        if (cost->run->watched)
            return "was made with --pid, whose bytes are rough";
        if (!(cost->run->programs > 0) || *cost->run->unobserved || cost->run->abstainers > 0 ||
            cost->unsettled)
            return "has missed a part of its program, as report tells";
        if (cost->run->ranks > (double)tracing->runs)
            return "lacks some ranks of its job";
    }
    return NULL;
}

static char *doubt_about(const struct tracing *before, const struct tracing *after)
{
    if (flaw_of(before) || flaw_of(after))
        return text_format("the %s trace %s", flaw_of(before) ? "first" : "second",
                           flaw_of(flaw_of(before) ? before : after));
    const struct traced_run *first = before->worst->run;
    const struct traced_run *second = after->worst->run;
    return first->under_fix != second->under_fix ? text_copy("only one was made under fix")
           : first->page_bytes != second->page_bytes ||
                   strcmp(first->thp_enabled, second->thp_enabled) != 0
               ? text_copy("the machines differ in their page size, or in their mode of huge pages")
               : NULL;
}

static double line_of(const void *item)
{
    const struct site_pair *pair = item;
    return frame_of(pair->after ? pair->after : pair->before)->line;
}

static double added_bytes(const void *item)
{
    const struct site_pair *pair = item;
    return pair->bytes_after - pair->bytes_before;
}

struct growth growth_of(const struct tracing *before, const struct tracing *after)
{
    struct growth growth = {
        .before = before,
        .after = after,
        .doubt = doubt_about(before, after),
        .pairs = heap_array(before->site_count + after->site_count, sizeof *growth.pairs)};
    for (size_t i = 0; i < before->site_count; i++)
        if (!before->sites[i].costliest->is_startup)
            growth.pairs[growth.pair_count++].before = &before->sites[i];
    for (size_t i = 0; i < after->site_count; i++)
        if (!after->sites[i].costliest->is_startup)
            growth.pairs[growth.pair_count++].after = &after->sites[i];
    sort_by(growth.pairs, growth.pair_count, sizeof *growth.pairs, line_of, ASCENDING);
    match(&growth, true);
    match(&growth, false);
    size_t kept = 0;
    for (size_t i = 0; i < growth.pair_count; i++)
        if (growth.pairs[i].before || growth.pairs[i].after) {
            growth.pairs[kept] = growth.pairs[i];
            name_change(&growth, &growth.pairs[kept++]);
        }
    growth.pair_count = kept;
    sort_by(growth.pairs, kept, sizeof *growth.pairs, added_bytes, DESCENDING);
    return growth;
}

void growth_free(struct growth *growth)
{
    free(growth->pairs);
    free(growth->doubt);
}

bool growth_exceeds(const struct growth *growth, double percent, double bytes)
{
    const double before = growth->before->sum.faulted_bytes;
    return growth->after->sum.faulted_bytes - before > fmax(bytes, percent / 100 * before);
}
