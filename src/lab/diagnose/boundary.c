#include "lab/diagnose/diagnosis.h"

#include "base/heap.h"
#include "base/sort.h"

#include <string.h>

enum boundary_axis boundary_axis(const struct plan *plan)
{
    const char *name = plan->settings.boundary;
    if (!name)
        return ALONG_NOTHING;
    if (strcmp(name, "k") == 0)
        return ALONG_K;
    return strcmp(name, "size") == 0 ? ALONG_SIZE : ALONG_THREADS;
}

double boundary_position(enum boundary_axis axis, const struct reading *reading)
{
    if (axis == ALONG_THREADS)
        return reading->threads;
    return (double)(axis == ALONG_K ? reading->shape.k : reading->shape.n);
}

static double value_of_point(const void *point)
{
    return ((const struct boundary_point *)point)->value;
}

static struct boundary_limit find_limit(const struct boundary *boundary, double from, bool upward)
{
    struct boundary_limit limit = {.pays = from, .stops = NAN};
    for (size_t i = 0; i < boundary->count && isnan(limit.stops); i++) {
        const struct boundary_point *point =
            &boundary->points[upward ? i : boundary->count - 1 - i];
        if (upward ? point->value <= from : point->value >= from)
            continue;
        if (point->pays == PAYS)
            limit.pays = point->value;
        else if (point->pays == PAYS_NOT)
            limit.stops = point->value;
    }
    return limit;
}

static void add_point(struct boundary *boundary, double value, const struct reading *reading,
                      double margin)
{
    boundary->points[boundary->count++] = (struct boundary_point){
        .value = value, .reading = reading, .pays = payoff_of(reading->speedup, margin)};
}

struct boundary boundary_of(const struct evidence *evidence)
{
    const enum boundary_axis axis = boundary_axis(evidence->plan);
    struct boundary boundary = {.axis = evidence->plan->settings.boundary};
    if (axis == ALONG_NOTHING || !evidence_confirms(evidence))
        return boundary;
    const double start = boundary_position(axis, evidence->of[ROLE_GIVEN]);
    boundary.points = heap_array(evidence->count, sizeof *boundary.points);
    add_point(&boundary, start, evidence->of[ROLE_CONFIRM], evidence->margin);
    for (size_t i = 0; i < evidence->count; i++) {
        const struct reading *reading = &evidence->readings[i];
        if (reading->role == ROLE_BOUNDARY && !isnan(reading->speedup.middle))
            add_point(&boundary, boundary_position(axis, reading), reading, evidence->margin);
    }
    sort_by(boundary.points, boundary.count, sizeof *boundary.points, value_of_point, ASCENDING);
    boundary.below = find_limit(&boundary, start, false);
    boundary.above = find_limit(&boundary, start, true);
    return boundary;
}
