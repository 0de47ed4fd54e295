/* A line that vehicles follow: where a distance along it lies, and where it passes a point. */
#pragma once

#include "site/geometry.h"

typedef struct {
    Point centre;
    double radius_m;
} LineBound;

typedef struct {
    Shape points;            /* at least two */
    Doubles along_m;         /* of each point */
    ARRAY(LineBound) bounds; /* private: a circle around each stretch of segments */
} Line;

/* A place where the line comes nearer to a point than just before and just after. */
typedef struct {
    double along_m, offset_m;
} Pass;

enum { LINE_MAX_PASSES = 8 };

typedef struct {
    size_t count;
    Pass items[LINE_MAX_PASSES]; /* in no order */
} Passes;

/* Takes `points` over. */
Line *line_create(Shape points);
void line_free(Line *line);

Point line_point_at(const Line *line, double along_m);

/* The nearest passes within `reach_m`. A loop, or a street taken both ways, gives several. */
Passes line_passes(const Line *line, Point point, double reach_m);

/*
 * Finds the distances along the line, never decreasing, that best fit points that are visited in
 * order. False if one of them is beyond `reach_m`, or the line takes them in another order.
 */
bool line_place_in_order(const Line *line, const Shape *visited, double reach_m, double *along_m);

/* The last index, up to count - 2, whose value is not above `value`; or 0. */
size_t stretch_holding(const double *ascending, size_t count, double value);
