#include "lab/compare/comparison.h"

#include "base/record.h"

struct comparison comparison_of(const struct comparison_question *question)
{
    const struct side *sides = question->sides;
    struct comparison comparison = {.question = question,
                                    .join = join_sides(sides, question->count, question->across)};
    for (size_t s = 0; s < question->count; s++) {
        differences_add(&comparison.between, sides[0].plans[0], sides[s].plans[0], s);
        for (size_t run = 1; run < sides[s].count; run++)
            differences_add(&comparison.within, sides[s].plans[0], sides[s].plans[run], s);
    }
    if (question->bisect)
        comparison.bisection =
            bisection_of(sides, question->count, &comparison.join, question->margin);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    join_free(&comparison->join);
    differences_free(&comparison->between);
    differences_free(&comparison->within);
}

/* A gate must not pass for want of evidence that it could have had. */
enum gate comparison_gate(const struct comparison *comparison, size_t index, double percent)
{
    const struct joined *joined = &comparison->join.matched[index];
    if (joined->baseline == NO_CASE ||
        record_is(comparison->join.matched[joined->baseline].row, "status", "unsupported"))
        return GATE_NO_BASELINE;
    if (joined->speedup.high < 1 / (1 + percent / 100))
        return GATE_SLOWER;
    return isnan(joined->speedup.high) || joined->failure ? GATE_UNJUDGED : GATE_PASSED;
}
