/* Plane geometry in metres, and the projection that brings latitude and longitude into it. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

typedef struct {
    double x_m, y_m; /* east and north, where the site is on a map */
} Point;

/* A line through the points, or a polygon, whose last point joins its first. */
typedef ARRAY(Point) Shape;

/* Flat around an origin: distances are right to 0.1% within 5 km of it at middle latitudes. */
typedef struct {
    double origin_lat, origin_lon;
} Projection;

Point projection_to_point(Projection projection, double lat, double lon);
void projection_to_degrees(Projection projection, Point point, double *lat, double *lon);

double point_distance_m(Point a, Point b);
double shape_length_m(const Shape *line);
double shape_area_m2(const Shape *polygon);
bool shape_contains(const Shape *polygon, Point point);
/* To the edge, from within or without. */
double shape_distance_m(const Shape *polygon, Point point);
bool shape_is_clockwise(const Shape *polygon);
void shape_reverse(Shape *shape);
/* The mean of its points, of which there must be some. */
Point shape_middle(const Shape *shape);

/* The point that lies `share` of the way from `a` to `b`. */
Point point_between(Point a, Point b, double share);
/* The point between `a` and `b` that is nearest to `point`. */
Point point_nearest_between(Point a, Point b, Point point);
