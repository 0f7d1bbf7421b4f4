#include "lab/diagnose/boundary.h"

#include "base/heap.h"
#include "base/record.h"
#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

/* A step up makes a call about four times as slow, and there are dozens. */
#define CALL_MS_MOST 50
#define K_MOST 65536

static const char *const axis_names[] = {
    [ALONG_K] = "k", [ALONG_SIZE] = "size", [ALONG_THREADS] = "threads"};

struct trial_pair pair_at(const struct evidence *evidence, json_t *plain, json_t **wanted)
{
    const struct plan *plan = evidence->plan;
    const struct reading *nothing = &evidence->readings[evidence->count];
    struct trial_pair pair = {nothing, nothing, PAYS_UNCLEAR};
    bool settled = false;
    for (size_t i = 0; i < evidence->count && !settled; i++) {
        const struct plan_case *with = &plan->cases[i];
        const enum role role = role_named(with->role);
        if ((role != ROLE_BOUNDARY && role != ROLE_CONFIRM) || with->baseline == NO_CASE ||
            !json_equal(plan->cases[with->baseline].axes, plain))
            continue;
        const struct plan_case *without = &plan->cases[with->baseline];
        const struct interval speedup = evidence->readings[i].speedup;
        if (!isnan(speedup.middle))
            pair = (struct trial_pair){&evidence->readings[i], &evidence->readings[with->baseline],
                                       payoff_of(speedup, evidence->margin)};
        settled =
            with->status != STATUS_OK || without->status != STATUS_OK ||
            (with->trials >= plan->settings.rounds && without->trials >= plan->settings.rounds);
    }
    if (!settled && !*wanted)
        *wanted = json_copy(plain);
    return pair;
}

static double position_of(enum boundary_axis axis, const struct reading *reading)
{
    if (axis == ALONG_THREADS)
        return reading->threads;
    return (double)(axis == ALONG_K ? reading->shape.k : reading->shape.n);
}

/* New axes, or NULL where the remedy does not apply. */
static json_t *axes_at(const struct evidence *evidence, const struct walk *walk, double value)
{
    json_t *axes = json_copy(walk->start);
    if (walk->axis == ALONG_SIZE) {
        const double m = record_real(axes, "m") * value / record_real(axes, "n");
        record_set_real(axes, "m", fmax(1, round(m)));
        record_set_real(axes, "n", value);
    } else {
        record_set_real(axes, axis_names[walk->axis], value);
    }
    shape_complete_axes(axes);
    json_t *cured = variant_axes(walk->remedy, axes, evidence);
    const bool applies =
        cured && (walk->axis != ALONG_THREADS || record_real(cured, "threads") == value);
    json_decref(cured);
    if (applies)
        return axes;
    json_decref(axes);
    return NULL;
}

/* Adds the point, if it has a result. NULL where the walk cannot go on. */
static const struct boundary_point *visit(const struct evidence *evidence, const struct walk *walk,
                                          double value, struct boundary *boundary,
                                          struct boundary_limit *limit)
{
    json_t *axes = axes_at(evidence, walk, value);
    if (!axes)
        return NULL;
    json_t *wanted = NULL;
    const struct trial_pair pair = pair_at(evidence, axes, &wanted);
    json_decref(axes);
    limit->unfinished = wanted != NULL;
    if (!boundary->wanted)
        boundary->wanted = json_incref(wanted);
    json_decref(wanted);
    if (!pair.with->ran)
        return NULL;
    boundary->points[boundary->count++] = (struct boundary_point){value, pair};
    return limit->unfinished ? NULL : &boundary->points[boundary->count - 1];
}

static void walk_outwards(const struct evidence *evidence, const struct walk *walk, bool upward,
                          struct boundary *boundary)
{
    struct boundary_limit *limit = upward ? &boundary->above : &boundary->below;
    const struct boundary_point *point = &boundary->points[0];
    const double factor = walk->axis == ALONG_K ? 4 : 2;
    const double usual_most = walk->axis == ALONG_K      ? K_MOST
                              : walk->axis == ALONG_SIZE ? 4 * point->value
                                                         : point->pair.without->cpus;
    double paid = NAN;
    while (point->pair.pays != PAYS_NOT || isnan(paid)) {
        const double previous = point->value;
        paid = point->pair.pays == PAYS ? previous : paid;
        const double value = upward
                                 ? fmin(walk->most > 0 ? walk->most : usual_most, previous * factor)
                                 : fmax(fmax(1, walk->least), floor(previous / factor));
        if ((upward ? !(value > previous) || point->pair.without->ms > CALL_MS_MOST
                    : !(value < previous)) ||
            !(point = visit(evidence, walk, value, boundary, limit)))
            return;
        const double between = round(sqrt(paid * value));
        if (point->pair.pays == PAYS_NOT && paid == previous && between != paid && between != value)
            visit(evidence, walk, between, boundary, limit);
    }
}

static double value_of_point(const void *point)
{
    return ((const struct boundary_point *)point)->value;
}

static void find_limit(const struct boundary *boundary, double from, bool upward,
                       struct boundary_limit *limit)
{
    limit->pays = from;
    for (size_t i = 0; i < boundary->count && isnan(limit->stops); i++) {
        const struct boundary_point *point =
            &boundary->points[upward ? i : boundary->count - 1 - i];
        if (!(upward ? point->value > from : point->value < from))
            continue;
        if (point->pair.pays == PAYS)
            limit->pays = point->value;
        else if (point->pair.pays == PAYS_NOT)
            limit->stops = point->value;
    }
}

struct boundary boundary_along(const struct evidence *evidence, const struct walk *walk)
{
    struct boundary boundary = {
        .axis = axis_names[walk->axis], .below = {NAN, NAN, false}, .above = {NAN, NAN, false}};
    const struct trial_pair first = pair_at(evidence, walk->start, &boundary.wanted);
    boundary.below.unfinished = boundary.above.unfinished = boundary.wanted != NULL;
    if (!first.with->ran || boundary.wanted)
        return boundary;
    const double start = position_of(walk->axis, first.without);
    boundary.points = heap_array(evidence->count, sizeof *boundary.points);
    boundary.points[boundary.count++] = (struct boundary_point){start, first};
    /* A remedy stops paying as k grows and as C shrinks, so those sides come first. */
    walk_outwards(evidence, walk, walk->axis != ALONG_SIZE, &boundary);
    walk_outwards(evidence, walk, walk->axis == ALONG_SIZE, &boundary);
    double nearest = NAN;
    for (size_t i = 0; i < boundary.count && isnan(nearest); i++)
        nearest = boundary.points[i].pair.pays == PAYS ? boundary.points[i].value : nearest;
    sort_by(boundary.points, boundary.count, sizeof *boundary.points, value_of_point, ASCENDING);
    find_limit(&boundary, nearest, false, &boundary.below);
    find_limit(&boundary, nearest, true, &boundary.above);
    return boundary;
}

struct boundary boundary_of(const struct evidence *evidence)
{
    const struct plan *plan = evidence->plan;
    const struct reading *confirmed = evidence->of[ROLE_CONFIRM];
    const struct variant *remedy = variant_find(role_being_confirmed(plan));
    if (!plan->settings.boundary || !remedy || isnan(confirmed->speedup.middle) ||
        !(evidence_confirms(evidence) || remedy->role == ROLE_NAMED))
        return (struct boundary){.axis = plan->settings.boundary};
    struct walk walk = {.remedy = remedy,
                        .start = plan->cases[plan->cases[confirmed->index].baseline].axes};
    while (walk.axis < ALONG_THREADS && strcmp(axis_names[walk.axis], plan->settings.boundary) != 0)
        walk.axis++;
    return boundary_along(evidence, &walk);
}

void boundary_free(struct boundary *boundary)
{
    free(boundary->points);
    json_decref(boundary->wanted);
}
