#include "site/geometry.h"

#include <math.h>

#define DEGREE_OF_LATITUDE_M 111195.0

static double degree_of_longitude_m(Projection projection)
{
    return DEGREE_OF_LATITUDE_M * cos(projection.origin_lat * M_PI / 180);
}

Point projection_to_point(Projection projection, double lat, double lon)
{
    return (Point){remainder(lon - projection.origin_lon, 360) * degree_of_longitude_m(projection),
                   (lat - projection.origin_lat) * DEGREE_OF_LATITUDE_M};
}

void projection_to_degrees(Projection projection, Point point, double *lat, double *lon)
{
    *lat = projection.origin_lat + point.y_m / DEGREE_OF_LATITUDE_M;
    *lon = remainder(projection.origin_lon + point.x_m / degree_of_longitude_m(projection), 360);
}

double point_distance_m(Point a, Point b)
{
    return sqrt((a.x_m - b.x_m) * (a.x_m - b.x_m) + (a.y_m - b.y_m) * (a.y_m - b.y_m));
}

double shape_length_m(const Shape *line)
{
    double length_m = 0;
    for (size_t i = 1; i < line->count; i++)
        length_m += point_distance_m(line->items[i - 1], line->items[i]);
    return length_m;
}

static double signed_area_m2(const Shape *polygon)
{
    double twice_m2 = 0;
    for (size_t i = 0; i < polygon->count; i++) {
        Point a = polygon->items[i];
        Point b = polygon->items[(i + 1) % polygon->count];
        twice_m2 += a.x_m * b.y_m - b.x_m * a.y_m;
    }
    return twice_m2 / 2;
}

double shape_area_m2(const Shape *polygon)
{
    return fabs(signed_area_m2(polygon));
}

bool shape_contains(const Shape *polygon, Point point)
{
    bool inside = false;
    for (size_t i = 0, before = polygon->count - 1; i < polygon->count; before = i++) {
        Point a = polygon->items[before];
        Point b = polygon->items[i];
        if ((a.y_m > point.y_m) != (b.y_m > point.y_m) &&
            point.x_m < a.x_m + (b.x_m - a.x_m) * (point.y_m - a.y_m) / (b.y_m - a.y_m))
            inside = !inside;
    }
    return inside;
}

bool shape_is_clockwise(const Shape *polygon)
{
    return signed_area_m2(polygon) < 0;
}

void shape_reverse(Shape *shape)
{
    for (size_t i = 0; i < shape->count / 2; i++) {
        Point first = shape->items[i];
        shape->items[i] = shape->items[shape->count - 1 - i];
        shape->items[shape->count - 1 - i] = first;
    }
}

Point shape_middle(const Shape *shape)
{
    Point middle = {0, 0};
    ARRAY_EACH (point, shape) {
        middle.x_m += point->x_m / (double)shape->count;
        middle.y_m += point->y_m / (double)shape->count;
    }
    return middle;
}

Point point_between(Point a, Point b, double share)
{
    return (Point){a.x_m + share * (b.x_m - a.x_m), a.y_m + share * (b.y_m - a.y_m)};
}

Point point_nearest_between(Point a, Point b, Point point)
{
    Point way = {b.x_m - a.x_m, b.y_m - a.y_m};
    double ahead_m2 = (point.x_m - a.x_m) * way.x_m + (point.y_m - a.y_m) * way.y_m;
    double whole_m2 = way.x_m * way.x_m + way.y_m * way.y_m;
    return ahead_m2 <= 0 ? a : ahead_m2 >= whole_m2 ? b : point_between(a, b, ahead_m2 / whole_m2);
}

double shape_distance_m(const Shape *polygon, Point point)
{
    double least_m = INFINITY;
    for (size_t i = 0, before = polygon->count - 1; i < polygon->count; before = i++) {
        Point nearest = point_nearest_between(polygon->items[before], polygon->items[i], point);
        least_m = fmin(least_m, point_distance_m(nearest, point));
    }
    return least_m;
}
