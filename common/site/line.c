#include "site/line.h"

#include <math.h>

enum { SEGMENTS_PER_BOUND = 16 };

static LineBound bound_of(const Point *points, size_t count)
{
    LineBound bound = {points[count / 2], 0};
    for (size_t i = 0; i < count; i++)
        bound.radius_m = fmax(bound.radius_m, point_distance_m(bound.centre, points[i]));
    return bound;
}

/* A segment with no length has no direction, which the search for passes needs. */
static Shape without_repeats(Shape points)
{
    size_t kept = 1;
    for (size_t i = 1; i < points.count; i++)
        if (point_distance_m(points.items[kept - 1], points.items[i]) > 1e-3)
            points.items[kept++] = points.items[i];
    points.count = MAX(kept, 2);
    return points;
}

Line *line_create(Shape points)
{
    Line *line = g_new0(Line, 1);
    line->points = points = without_repeats(points);
    double along_m = 0;
    for (size_t i = 0; i < points.count; i++) {
        along_m += i ? point_distance_m(points.items[i - 1], points.items[i]) : 0;
        ARRAY_PUSH(&line->along_m, along_m);
        if (i % SEGMENTS_PER_BOUND == 0 && i + 1 < points.count)
            ARRAY_PUSH(&line->bounds,
                       bound_of(points.items + i, MIN(SEGMENTS_PER_BOUND + 1, points.count - i)));
    }
    return line;
}

void line_free(Line *line)
{
    ARRAY_CLEAR(&line->points);
    ARRAY_CLEAR(&line->along_m);
    ARRAY_CLEAR(&line->bounds);
    g_free(line);
}

size_t stretch_holding(const double *ascending, size_t count, double value)
{
    size_t low = 0, high = count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (ascending[middle] <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}

Point line_point_at(const Line *line, double along_m)
{
    size_t i = stretch_holding(line->along_m.items, line->along_m.count, along_m);
    const double *ends_m = line->along_m.items + i;
    double share = (along_m - ends_m[0]) / fmax(ends_m[1] - ends_m[0], 1e-9);
    return point_between(line->points.items[i], line->points.items[i + 1], CLAMP(share, 0, 1));
}

static Pass nearest_on_segment(const Line *line, size_t segment, Point point)
{
    Point a = line->points.items[segment], b = line->points.items[segment + 1];
    const double *ends_m = line->along_m.items + segment;
    double length_m = ends_m[1] - ends_m[0];
    double share = ((point.x_m - a.x_m) * (b.x_m - a.x_m) + (point.y_m - a.y_m) * (b.y_m - a.y_m)) /
                   fmax(length_m * length_m, 1e-9);
    share = CLAMP(share, 0, 1);
    return (Pass){ends_m[0] + share * length_m,
                  point_distance_m(point, point_between(a, b, share))};
}

static void keep_if_near(Passes *passes, Pass pass, double reach_m)
{
    if (pass.offset_m > reach_m)
        return;
    if (passes->count < LINE_MAX_PASSES) {
        passes->items[passes->count++] = pass;
        return;
    }
    Pass *farthest = passes->items;
    for (Pass *each = passes->items; each < passes->items + passes->count; each++)
        if (each->offset_m > farthest->offset_m)
            farthest = each;
    if (pass.offset_m < farthest->offset_m)
        *farthest = pass;
}

/* A corner is a pass only if the line draws away on both sides, and counts for the first. */
static bool is_pass(const Line *line, size_t segment, double along_m, Point point)
{
    const double same_m = 1e-6;
    const double *ends_m = line->along_m.items + segment;
    if (along_m < ends_m[0] + same_m)
        return segment == 0;
    return along_m < ends_m[1] - same_m || segment + 2 == line->points.count ||
           nearest_on_segment(line, segment + 1, point).along_m < ends_m[1] + same_m;
}

Passes line_passes(const Line *line, Point point, double reach_m)
{
    Passes passes = {0};
    size_t segments = line->points.count - 1;
    for (size_t b = 0; b < line->bounds.count; b++) {
        LineBound bound = line->bounds.items[b];
        if (point_distance_m(point, bound.centre) - bound.radius_m > reach_m)
            continue;
        for (size_t i = b * SEGMENTS_PER_BOUND; i < MIN((b + 1) * SEGMENTS_PER_BOUND, segments);
             i++) {
            Pass pass = nearest_on_segment(line, i, point);
            if (is_pass(line, i, pass.along_m, point))
                keep_if_near(&passes, pass, reach_m);
        }
    }
    return passes;
}

/* One point's passes, each with the cheapest way to have come to it. */
typedef struct {
    Passes passes;
    double costs_m[LINE_MAX_PASSES];
    size_t previous[LINE_MAX_PASSES];
} Stage;

static size_t cheapest_way_to(const Stage *stage, double along_m, double reach_m, double *cost_m)
{
    size_t best = 0;
    *cost_m = INFINITY;
    for (size_t i = 0; i < stage->passes.count; i++) {
        double back_m = fmax(stage->passes.items[i].along_m - along_m, 0);
        if (back_m <= reach_m && stage->costs_m[i] + back_m < *cost_m) {
            *cost_m = stage->costs_m[i] + back_m;
            best = i;
        }
    }
    return best;
}

/* Viterbi's method: the nearest pass alone would put both ends of a loop at its start. */
bool line_place_in_order(const Line *line, const Shape *visited, double reach_m, double *along_m)
{
    g_autofree Stage *stages = g_new0(Stage, visited->count);
    for (size_t k = 0; k < visited->count; k++) {
        Stage *stage = &stages[k];
        stage->passes = line_passes(line, visited->items[k], reach_m);
        for (size_t i = 0; i < stage->passes.count; i++) {
            Pass pass = stage->passes.items[i];
            if (k)
                stage->previous[i] =
                    cheapest_way_to(stage - 1, pass.along_m, reach_m, &stage->costs_m[i]);
            stage->costs_m[i] += pass.offset_m;
        }
    }
    double cost_m = 0;
    size_t chosen = cheapest_way_to(&stages[visited->count - 1], INFINITY, reach_m, &cost_m);
    for (size_t k = visited->count; k-- > 0; chosen = stages[k].previous[chosen])
        along_m[k] = fmin(stages[k].passes.items[chosen].along_m,
                          k + 1 < visited->count ? along_m[k + 1] : INFINITY);
    return isfinite(cost_m);
}
