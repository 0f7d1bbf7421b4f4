#include "lab/diagnose/view_advice.h"

#include "base/record.h"
#include "base/text.h"
#include "output/views/views.h"

#include <stdlib.h>

static void view_item(const struct diagnosis *diagnosis, size_t index, struct page *page)
{
    const struct advice *advice = &diagnosis->advice[index];
    const char *shell = advice->code.in[LANGUAGE_SHELL];
    char *text = diagnosis->advice_count > 1 ? text_format("%zu.", index + 1) : NULL;
    text_add(&text, " ", "%s", advice->summary);
    if (advice->reading->ran) {
        char *speedup = view_interval(advice->reading->speedup, " times faster");
        char *options = value_command(advice->options);
        text_add(&text, " ", "That is %s, measured as %s.", speedup, options);
        free(options);
        free(speedup);
    }
    if (shell && advice->code.in[LANGUAGE_C])
        text_add(&text, " ", "With no edit, as far as the output's alignment allows:");
    page_text(page, "%s", text);
    free(text);
    if (shell)
        page_code(page, shell);
}

void view_advice(const struct diagnosis *diagnosis, struct page *page)
{
    page_heading(page, "What to do");
    for (size_t i = 0; i < diagnosis->advice_count; i++)
        view_item(diagnosis, i, page);
    if (diagnosis->done_already)
        page_text(
            page,
            "Huge pages help too, but NumPy already asks for them for an array of this size.");
}

void view_advice_code(const struct diagnosis *diagnosis, struct page *page)
{
    bool any = false;
    for (const struct advice *advice = diagnosis->advice;
         advice < diagnosis->advice + diagnosis->advice_count; advice++) {
        const char *own = advice->code.in[diagnosis->language];
        /* Fortran and the like can call the C, but a command line is less to ask of them. */
        if (!own && (advice->code.in[LANGUAGE_SHELL] || !advice->code.in[LANGUAGE_C]))
            continue;
        page_heading(page, advice->action == ACTION_REUSE ? "Code to reuse the output"
                                                          : "Code for an output that must be new");
        const struct shape *shape = &diagnosis->given->shape;
        if (advice->action == ACTION_REUSE &&
            (shape->beta != 0 || shape->trans_a != 'N' || shape->trans_b != 'N'))
            page_text(page, "This is for one plain product. Keep your own transpositions, and your "
                            "own beta for any further products into the same output.");
        if (!own)
            page_text(page, "This is C, for your program to call.");
        page_code(page, own ? own : advice->code.in[LANGUAGE_C]);
        any = true;
    }
    const struct settings *settings = &diagnosis->evidence.plan->settings;
    if (any && !settings->language && !settings->like)
        page_text(page, "That is C and C++. --language takes numpy, torch, julia or fortran.");
}
