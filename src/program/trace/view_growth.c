#include "program/trace/growth.h"

#include "base/record.h"

#include <stdlib.h>
#include <string.h>

enum { LINES_MOST = 6 };
/* Of the largest change; less is not worth a line. */
#define SHARE_LEAST 0.02
#define BYTES_LEAST 0x1p20

static double change_of(const struct site_pair *pair)
{
    return strcmp(pair->change, "same") == 0 ? 0 : pair->bytes_after - pair->bytes_before;
}

static void view_pair(const struct site_pair *pair, double most, struct page *page)
{
    const struct site *site = pair->after ? pair->after : pair->before;
    char *label =
        text_format("%c%s", change_of(pair) > 0 ? '+' : '-', text_size(fabs(change_of(pair))).text);
    char *place = site_text(site->frame);
    char *text = text_copy(pair->change);
    if (pair->before && pair->after)
        text_add(&text, " ", "from %s to %s", text_size(pair->bytes_before).text,
                 text_size(pair->bytes_after).text);
    page_item(page, &(struct item){.label = label,
                                   .share = fabs(change_of(pair)) / most,
                                   .name = place,
                                   .text = text,
                                   .code = site->frame ? site->frame->source : NULL,
                                   .remark = change_of(pair) > 0 ? site->advice : NULL});
    free(text);
    free(place);
    free(label);
}

/* What grew comes first, and then what shrank, each from the largest. Returns how many there are.
 */
static size_t view_pairs(const struct growth *growth, struct page *page)
{
    double most = 0;
    for (size_t i = 0; i < growth->pair_count; i++)
        most = fmax(most, fabs(change_of(&growth->pairs[i])));
    const double least = fmax(BYTES_LEAST, SHARE_LEAST * most);
    size_t grown = 0;
    size_t shrunk = 0;
    for (size_t i = 0; i < growth->pair_count; i++)
        if (change_of(&growth->pairs[i]) >= least && grown++ < LINES_MOST)
            view_pair(&growth->pairs[i], most, page);
    for (size_t i = growth->pair_count; i-- > 0;)
        if (-change_of(&growth->pairs[i]) >= least && shrunk++ < LINES_MOST)
            view_pair(&growth->pairs[i], most, page);
    if (grown > LINES_MOST || shrunk > LINES_MOST)
        page_text(page, "More sites have changed; --format tsv lists them all.");
    return grown + shrunk;
}

void view_growth(const struct growth *growth, struct page *page)
{
    const struct run_cost *before = &growth->before->sum;
    const struct run_cost *after = &growth->after->sum;
    page->title = text_copy("two traces");
    if (before->is_priced && after->is_priced) {
        char *share =
            before->faulted_bytes > 0
                ? text_format(" (%+.0f%%)",
                              round(100 * after->faulted_bytes / before->faulted_bytes) - 100)
                : text_copy("");
        page_text(
            page,
            "The memory that faulted went from %s to %s%s, and the refaults in it from %s to %s.",
            text_size(before->faulted_bytes).text, text_size(after->faulted_bytes).text, share,
            text_size(before->refaulted_bytes).text, text_size(after->refaulted_bytes).text);
        free(share);
    }
    if (growth->doubt)
        page_text(page, "What has changed is unclear, because %s.", growth->doubt);
    if (page->columns_chosen)
        page_table(page, json_incref(page->columns), record_get(page->result, "sites"));
    else if (!view_pairs(growth, page) && !growth->doubt)
        page_text(page, "No site has changed by much.");
}
