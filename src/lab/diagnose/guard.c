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
    return guard_test_us(resident) / 1e3 / resident->without->ms;
}

static double bytes_of(const struct shape *shape)
{
    return (double)shape->n * (double)shape->m * (double)shape_element_bytes(shape);
}

double guard_bytes_at(const struct boundary_point *point)
{
    return bytes_of(&point->pair.with->shape);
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

/* A call takes time in proportion to its arithmetic, near enough to choose a size. */
static void choose_least(const struct guard *guard, struct guard_rule *rule)
{
    const double share_flops =
        guard_test_share(&guard->resident) * shape_flops(&guard->resident.with->shape);
    for (size_t i = rule->sizes.count; i-- > 0;) {
        const struct boundary_point *point = &rule->sizes.points[i];
        if (point->pair.pays != PAYS || point->value < rule->sizes.below.pays)
            continue;
        rule->pays_from_bytes = guard_bytes_at(point);
        if (!rule->least || share_flops / shape_flops(&point->pair.with->shape) <= GUARD_SHARE_MOST)
            rule->least = point;
    }
}

static void find_limits(const struct evidence *evidence, json_t *axes, struct guard *guard,
                        struct guard_rule *rule)
{
    const struct reading *start = rule->small.without;
    const double n = (double)start->shape.n;
    const double pages = bytes_of(&start->shape) / (double)reading_page(start);
    const struct variant *remedy = variant_find(ROLE_NAMED);
    /* Down to about a page. */
    const double least = ceil(n / (start->shape.m > 1 ? sqrt(pages) : pages));
    rule->sizes = boundary_along(evidence, &(struct walk){remedy, axes, ALONG_SIZE, least, n});
    choose_least(guard, rule);
    if (shape_has_own_k(&start->shape)) {
        rule->depths = boundary_along(
            evidence, &(struct walk){remedy, axes, ALONG_K, (double)start->shape.k, 0});
        rule->k_most = isnan(rule->depths.above.stops) ? (double)NAN : rule->depths.above.pays;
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
    rule->holds = rule->small.pays == PAYS && !guard->wanted &&
                  rule->small.with->speedup.middle * in_huge > 1 + evidence->margin;
}

struct guard guard_of(const struct evidence *evidence)
{
    const struct reading *nothing = &evidence->readings[evidence->count];
    const struct trial_pair none = {nothing, nothing, PAYS_UNCLEAR};
    const struct guard_rule no_rule = {
        .small = none, .huge = none, .pays_from_bytes = NAN, .k_most = NAN};
    struct guard guard = {.asked = guard_is_asked(evidence->plan),
                          .rules = {no_rule, no_rule},
                          .resident = none,
                          .resident_least = none};
    if (!guard.asked || !evidence->of[ROLE_PILOT]->ran)
        return guard;
    json_t *axes[BETA_KINDS] = {fresh_axes(evidence, BETA_NOT_ZERO),
                                fresh_axes(evidence, BETA_ZERO)};
    guard.resident = pair_with(evidence, axes[BETA_NOT_ZERO], "start", "resident", &guard.wanted);
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++)
        judge(evidence, axes[kind], &guard, &guard.rules[kind]);
    const struct boundary_point *least = NULL;
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        struct guard_rule *rule = &guard.rules[kind];
        if (rule->holds)
            find_limits(evidence, axes[kind], &guard, rule);
        if (rule->least && (!least || rule->least->value < least->value))
            least = rule->least;
        json_decref(axes[kind]);
    }
    if (least)
        guard.resident_least =
            pair_with(evidence, evidence->plan->cases[least->pair.without->index].axes, "start",
                      "resident", &guard.wanted);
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
            (!best || rule->small.with->speedup.middle > best->small.with->speedup.middle))
            best = rule;
    return best;
}

char *guard_summary(const struct guard *guard)
{
    if (!guard_best_rule(guard))
        return text_copy(guard->wanted
                             ? "Change nothing in the library yet: too little was measured."
                             : "Change nothing in the library: a guarded prefault was not "
                               "shown to pay at this shape.");
    char *where = NULL;
    for (enum beta_kind kind = BETA_NOT_ZERO; kind < BETA_KINDS; kind++) {
        const struct guard_rule *rule = &guard->rules[kind];
        if (!rule->holds)
            continue;
        text_add(&where, "; and ", "where beta is %s%s C has %s or more",
                 kind == BETA_ZERO ? "0" : "not 0", isnan(rule->k_most) ? " and" : ",",
                 text_size(guard_bytes_at(rule->least)).text);
        if (!isnan(rule->k_most))
            text_add(&where, ", ", "and k is at most %.0f", rule->k_most);
    }
    char *text =
        text_format("Before the product, test whether C is fresh, and if so fault it in from "
                    "several threads. Do that %s.",
                    where);
    free(where);
    if (routine_writes_triangle(guard->resident.with->shape.routine))
        text_add(&text, " ", "It makes both triangles resident.");
    return text;
}
