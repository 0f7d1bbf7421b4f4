#include "engine/factor.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/product.h"

#include <stdlib.h>
#include <string.h>

/* The number of a key, from 0, in the order in which an object has met them. Frees the key. */
static size_t number_of(json_t *seen, char *key)
{
    if (!json_object_get(seen, key))
        json_object_set_new(seen, key, json_integer((json_int_t)json_object_size(seen)));
    const size_t number = (size_t)json_integer_value(json_object_get(seen, key));
    free(key);
    return number;
}

static void factor_free(struct factor *factor)
{
    json_decref(factor->axes);
    free(factor->example);
    free(factor->level);
}

/* It has no levels unless the cases to which the axis applies differ in it. */
static struct factor factor_of_axis(const struct plan *plan, const char *axis)
{
    struct factor factor = {.name = axis,
                            .axes = json_pack("[s]", axis),
                            .example = heap_array(plan->count, sizeof(size_t)),
                            .level = heap_array(plan->count, sizeof(size_t))};
    json_t *seen = json_object();
    for (size_t i = 0; i < plan->count; i++) {
        factor.level[i] = number_of(seen, value_text(json_object_get(plan->cases[i].axes, axis)));
        if (factor.level[i] == factor.count)
            factor.example[factor.count++] = i;
    }
    if (factor.count < (json_object_get(seen, "") ? 3 : 2))
        factor.count = 0;
    json_decref(seen);
    return factor;
}

static bool determines(const struct plan *plan, const struct factor *factor,
                       const struct factor *other)
{
    for (size_t i = 0; i < plan->count; i++)
        if (other->level[i] != other->level[factor->example[factor->level[i]]])
            return false;
    return true;
}

static void add_factor(struct factors *factors, struct factor factor)
{
    const struct plan *plan = factors->plan;
    for (size_t place = 0; place < factors->count; place++) {
        struct factor *twin = &factors->items[place];
        if (twin->count != factor.count || !determines(plan, twin, &factor))
            continue;
        json_array_extend(twin->axes, factor.axes);
        const struct option_spec *shorthand = experiment_shorthand(plan->experiment, twin->name);
        bool equal = shorthand && text_among(factor.name, shorthand->stands_for);
        for (size_t level = 0; equal && level < factor.count; level++)
            equal = json_equal(factor_value(factors, twin, level),
                               factor_value(factors, &factor, level));
        if (equal)
            twin->name = shorthand->name;
        factor_free(&factor);
        return;
    }
    factors->items = heap_grow(factors->items, factors->count, sizeof factor);
    factors->items[factors->count++] = factor;
}

struct factors factors_of(const struct plan *plan)
{
    struct factors factors = {.plan = plan};
    const struct option_spec *const *settling = plan->experiment->axes;
    while (*settling && !(*settling)->settles_others)
        settling++;
    struct factor settler =
        *settling ? factor_of_axis(plan, (*settling)->name) : (struct factor){0};
    for (const struct option_spec *const *axis = plan->experiment->axes; *axis; axis++) {
        struct factor factor = factor_of_axis(plan, (*axis)->name);
        if (factor.count &&
            (axis == settling || !settler.count || !determines(plan, &settler, &factor)))
            add_factor(&factors, factor);
        else
            factor_free(&factor);
    }
    factor_free(&settler);
    return factors;
}

void factors_free(struct factors *factors)
{
    for (size_t i = 0; i < factors->count; i++)
        factor_free(&factors->items[i]);
    free(factors->items);
}

const struct factor *factor_named(const struct factors *factors, const char *name)
{
    for (size_t i = 0; name && i < factors->count; i++)
        for (size_t axis = 0; axis < json_array_size(factors->items[i].axes); axis++)
            if (experiment_sets(factors->plan->experiment, name,
                                array_text(factors->items[i].axes, axis)))
                return &factors->items[i];
    return NULL;
}

json_t *factor_value(const struct factors *factors, const struct factor *factor, size_t level)
{
    return json_object_get(factors->plan->cases[factor->example[level]].axes,
                           array_text(factor->axes, 0));
}

size_t *factor_partners(const struct factors *factors, const struct factor *factor, size_t level)
{
    const struct plan *plan = factors->plan;
    size_t *group = heap_array(plan->count, sizeof *group);
    for (const struct factor *other = factors->items; other < factors->items + factors->count;
         other++) {
        if (determines(plan, factor, other))
            continue;
        json_t *seen = json_object();
        for (size_t i = 0; i < plan->count; i++)
            group[i] = number_of(seen, text_format("%zu %zu", group[i], other->level[i]));
        json_decref(seen);
    }
    /* Runs follow one another, so the nearest before a case, or the next, is of its own if any is.
     */
    size_t *partners = heap_array(plan->count, sizeof *partners);
    size_t *nearest = heap_array(plan->count, sizeof *nearest);
    for (size_t i = 0; i < plan->count; i++)
        nearest[i] = NO_CASE;
    for (size_t i = plan->count; i-- > 0;) {
        if (factor->level[i] == level)
            nearest[group[i]] = i;
        partners[i] = nearest[group[i]];
    }
    for (size_t i = 0; i < plan->count; i++) {
        if (factor->level[i] == level) {
            nearest[group[i]] = i;
            partners[i] = NO_CASE;
        } else if (partners[i] == NO_CASE || plan->cases[partners[i]].run != plan->cases[i].run ||
                   plan->cases[nearest[group[i]]].run == plan->cases[i].run) {
            partners[i] = nearest[group[i]];
        }
    }
    free(nearest);
    free(group);
    return partners;
}

static const char *default_axis(const struct factors *factors)
{
    for (const struct option_spec *const *axis = factors->plan->experiment->axes; *axis; axis++)
        if ((*axis)->is_baseline && factor_named(factors, (*axis)->name))
            return (*axis)->name;
    return factors->items[factors->count - 1].name;
}

bool factors_set_baseline(struct plan *plan, const char *request, struct error *error)
{
    struct factors factors = factors_of(plan);
    if (!*request && !factors.count)
        return true;
    json_t *lists = json_object();
    for (const struct option_spec *const *axis = plan->experiment->axes; *axis; axis++) {
        const struct factor *factor = factor_named(&factors, (*axis)->name);
        if (!factor)
            continue;
        json_t *values = json_array();
        for (size_t level = 0; level < factor->count; level++)
            json_array_append(
                values,
                (*axis)->stands_for
                    ? factor_value(&factors, factor, level)
                    : json_object_get(plan->cases[factor->example[level]].axes, (*axis)->name));
        json_object_set_new(lists, (*axis)->name, values);
    }
    struct baseline baseline;
    const bool chosen = product_choose_baseline(
        plan->experiment, lists, *request ? request : default_axis(&factors), &baseline, error);
    const struct factor *factor = chosen ? factor_named(&factors, baseline.axis) : NULL;
    if (factor) {
        size_t *partners = factor_partners(&factors, factor, baseline.position);
        for (size_t i = 0; i < plan->count; i++)
            plan->cases[i].baseline = partners[i];
        plan->settings.baseline = baseline.axis;
        free(partners);
    }
    json_decref(lists);
    factors_free(&factors);
    return chosen;
}
