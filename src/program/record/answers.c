#include "program/record/record.h"

#include "base/text.h"
#include "output/format.h"
#include "program/trace/tracing.h"

#include <stdlib.h>

bool questions_take(const struct site_ledger *ledger, uint32_t *numbers)
{
    bool is_any_waiting = false;
    for (size_t i = 0; i < LEDGER_QUESTIONS; i++) {
        numbers[i] = ledger->questions[i].asked;
        is_any_waiting |= numbers[i] != ledger->questions[i].answered;
    }
    return is_any_waiting;
}

/* The name of the verdict, and on further lines the report. The caller frees it. */
static char *answer_on(const struct profile *profile, const char *region)
{
    struct period period = WHOLE_RUN;
    period.region = region;
    struct tracing tracing = tracing_of(profile, period);
    struct page page = {.result = json_pack("{sO}", "rows", tracing.calls.rows)};
    char *text;
    FILE *stream = text_stream(&text);
    if (tracing.sum.is_priced) {
        view_finding(&tracing, &page);
        fprintf(stream, "%s\n", trace_verdict_name(tracing.verdict));
        format_text.write(stream, &page, &(struct error){0});
    }
    fclose(stream);
    page_free(&page);
    tracing_free(&tracing);
    return text;
}

void questions_answer(struct site_ledger *ledger, const uint32_t *numbers,
                      const struct site_reader *reader, const struct profile *profile)
{
    for (size_t i = 0; i < LEDGER_QUESTIONS; i++) {
        struct ledger_question *question = &ledger->questions[i];
        if (numbers[i] == question->answered)
            continue;
        const char *region = site_reader_region(reader, question->region);
        char *text = region ? answer_on(profile, region) : text_copy("");
        snprintf(question->answer, sizeof question->answer, "%s", text);
        question->answered = numbers[i];
        free(text);
    }
}
