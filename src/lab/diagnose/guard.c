#include "lab/diagnose/guard.h"

#include "base/record.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

bool guard_is_asked(const struct plan *plan)
{
    return plan->settings.advice_for && strcmp(plan->settings.advice_for, "library") == 0;
}

double guard_test_us(const struct trial_pair *resident)
{
    return 1e3 * record_real(resident->with->row, "prefault_ms");
}

double guard_test_share(const struct trial_pair *resident)
{
    return guard_test_us(resident) / 1e3 / resident->with->ms;
}

double guard_bytes(const struct trial_pair *pair)
{
    const struct shape *shape = &pair->with->shape;
    return pair->with->ran
               ? (double)shape->n * (double)shape->m * (double)shape_element_bytes(shape)
               : (double)NAN;
}

/* New axes: the user's call into a fresh C in small pages, whatever their own C is like. */
static json_t *fresh_axes(const struct evidence *evidence, enum beta_kind kind)
{
    const struct reading *pilot = evidence->of[ROLE_PILOT];
    json_t *axes = json_copy(evidence->plan->cases[pilot->index].axes);
    json_object_update_new(axes, json_pack("{ss ss ss ss}", "alloc", "arena", "start", "fresh",
                                           "prefault", "none", "huge", "no"));
    const double own = pilot->shape.beta;
    record_set_real(axes, "beta", kind == BETA_ZERO ? 0 : own != 0 ? own : 1);
    return axes;
}

static struct trial_pair pair_with(const struct evidence *evidence, json_t *axes, const char *axis,
                                   const char *value, json_t **wanted)
{
    json_t *changed = json_copy(axes);
    record_set_text(changed, axis, value);
    const struct trial_pair pair = pair_at(evidence, changed, wanted);
    json_decref(changed);
    return pair;
}

static void choose_least(const struct evidence *evidence, struct guard *guard,
                         struct guard_rule *rule)
{
    json_t *wanted = NULL;
    for (size_t i = rule->sizes.count; i-- > 0;) {
        const struct boundary_point *point = &rule->sizes.points[i];
        if (point->pair.pays != PAYS || point->value < rule->sizes.below.pays)
            continue;
        rule->pays_from_bytes = guard_bytes(&point->pair);
        if (rule->dear.with->ran || wanted)
            continue;
        const struct trial_pair resident =
            pair_with(evidence, evidence->plan->cases[point->pair.without->index].axes, "start",
                      "resident", &wanted);
        if (resident.with->ran && guard_test_share(&resident) <= GUARD_SHARE_MOST)
            rule->cheap = resident;
        else if (resident.with->ran)
            rule->dear = resident;
    }
    rule->holds = rule->cheap.with->ran;
    rule->example = rule->small;
    for (size_t i = 0;
         i < rule->sizes.count && guard_bytes(&rule->example) < guard_bytes(&rule->cheap); i++)
        rule->example = rule->sizes.points[i].pair;
    if (!guard->wanted)
        guard->wanted = json_incref(wanted);
    json_decref(wanted);
}

static void find_limits(const struct evidence *evidence, json_t *axes, struct guard *guard,
                        struct guard_rule *rule)
{
    const struct reading *start = rule->small.without;
    const double n = (double)start->shape.n;
    const double pages = guard_bytes(&rule->small) / (double)reading_page(start);
    const struct variant *remedy = variant_find(ROLE_NAMED);
    /* Down to about a page, and up only if the test is too dear at the user's own size. */
    const double least = ceil(n / (start->shape.m > 1 ? sqrt(pages) : pages));
    const double most = guard_test_share(&guard->resident) > GUARD_SHARE_MOST ? 16 * n : n;
    rule->sizes = boundary_along(evidence, &(struct walk){remedy, axes, ALONG_SIZE, least, most});
    choose_least(evidence, guard, rule);
    if (shape_has_own_k(&start->shape)) {
        rule->depths = boundary_along(
            evidence, &(struct walk){remedy, axes, ALONG_K, (double)start->shape.k, 0});
        if (rule->depths.above.unfinished || !isnan(rule->depths.above.stops))
            rule->k_most = rule->depths.above.pays;
    }
    if (!guard->wanted)
        guard->wanted = json_incref(rule->sizes.wanted ? rule->sizes.wanted : rule->depths.wanted);
}

static void judge(const struct evidence *evidence, json_t *axes, struct guard *guard,
                  struct guard_rule *rule)
{
    rule->small = pair_at(evidence, axes, &guard->wanted);
    if (evidence->host.has_thp)
        rule->huge = pair_with(evidence, axes, "huge", "yes", &guard->wanted);
    /* A library cannot tell the size of the pages that C would get, so it has to take both. */
    const double in_huge = fmin(1, rule->huge.with->speedup.middle);
    rule->is_worth_it = rule->small.pays == PAYS && !guard->wanted &&
                        rule->small.with->speedup.middle * in_huge > 1 + evidence->margin;
}

struct guard guard_of(const struct evidence *evidence)
{
    const struct reading *nothing = &evidence->readings[evidence->count];
    const struct trial_pair none = {nothing, nothing, PAYS_UNCLEAR};
    const struct guard_rule no_rule = {.small = none,
                                       .huge = none,
                                       .cheap = none,
                                       .dear = none,
                                       .pays_from_bytes = NAN,
                                       .k_most = NAN};
    struct guard guard = {
        .asked = guard_is_asked(evidence->plan), .rules = {no_rule, no_rule}, .resident = none};
    if (!guard.asked || !evidence->of[ROLE_PILOT]->ran)
        return guard;
    json_t *axes[BETA_KINDS] = {fresh_axes(evidence, BETA_NOT_ZERO),
                                fresh_axes(evidence, BETA_ZERO)};
    guard.resident = pair_with(evidence, axes[BETA_NOT_ZERO], "start", "resident", &guard.wanted);
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++)
        judge(evidence, axes[kind], &guard, &guard.rules[kind]);
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        if (guard.rules[kind].is_worth_it)
            find_limits(evidence, axes[kind], &guard, &guard.rules[kind]);
        json_decref(axes[kind]);
    }
    return guard;
}

void guard_free(struct guard *guard)
{
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        boundary_free(&guard->rules[kind].sizes);
        boundary_free(&guard->rules[kind].depths);
    }
    json_decref(guard->wanted);
}

const struct guard_rule *guard_best_rule(const struct guard *guard)
{
    const struct guard_rule *best = NULL;
    for (const struct guard_rule *rule = guard->rules; rule < guard->rules + BETA_KINDS; rule++)
        if (rule->holds &&
            (!best || rule->example.with->speedup.middle > best->example.with->speedup.middle))
            best = rule;
    return best;
}

static char *why_no_rule(const struct guard *guard)
{
    if (guard->wanted)
        return text_copy("It is unclear whether the library should prefault: too little was "
                         "measured. A longer --time-limit may settle it.");
    for (const struct guard_rule *rule = guard->rules; rule < guard->rules + BETA_KINDS; rule++)
        if (rule->small.pays == PAYS_UNCLEAR)
            return text_copy("It is unclear whether the library should prefault at this shape. "
                             "More --trials may settle it.");
    return text_copy("Change nothing in the library: a prefault is not worth it at this shape.");
}

char *guard_summary(const struct guard *guard)
{
    if (!guard_best_rule(guard))
        return why_no_rule(guard);
    char *where = NULL;
    double in_huge = NAN;
    bool is_cut_short = false;
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        const struct guard_rule *rule = &guard->rules[kind];
        if (!rule->holds)
            continue;
        text_add(&where, "; and ", "where beta is %s%s C has %s or more",
                 kind == BETA_ZERO ? "0" : "not 0", isnan(rule->k_most) ? " and" : ",",
                 text_size(guard_bytes(&rule->cheap)).text);
        if (rule->huge.with->speedup.high < 1 - GUARD_SHARE_MOST)
            in_huge = fmin(in_huge, rule->huge.with->speedup.middle);
        if (!isnan(rule->k_most))
            text_add(&where, ", ", "and k is at most %.0f", rule->k_most);
        is_cut_short |= rule->sizes.below.unfinished || rule->depths.above.unfinished;
    }
    char *text = text_format("Before the product, test whether C is fresh, and if so fault it in, "
                             "from several threads if it is large. Do that %s.",
                             where);
    free(where);
    if (is_cut_short)
        text_add(&text, " ",
                 "Those limits are where the measuring stopped; with a longer --time-limit they "
                 "may be wider.");
    if (routine_writes_triangle(guard->resident.with->shape.routine))
        text_add(&text, " ", "It makes both triangles resident.");
    if (!isnan(in_huge))
        text_add(&text, " ", "If C gets huge pages, the call takes %s times as long with it.",
                 text_number(1 / in_huge).text);
    text_add(&text, " ", "The gain is for small pages and a beta of %g.",
             guard_best_rule(guard)->example.with->shape.beta);
    return text;
}
