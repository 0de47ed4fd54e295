#include "sim/venue/locator.h"

#include <math.h>

static void add_path(Locator *locator, const Path *path, const Shape *line)
{
    double to_middle_m = shape_length_m(line) / 2;
    for (size_t i = 1; i < line->count; i++) {
        Point from = line->items[i - 1], to = line->items[i];
        double length_m = point_distance_m(from, to);
        Point cut = point_between(from, to, fmin(fmax(to_middle_m / length_m, 0), 1));
        if (to_middle_m > 0)
            ARRAY_PUSH(&locator->pieces, (PathPiece){from, cut, path->from});
        if (to_middle_m < length_m)
            ARRAY_PUSH(&locator->pieces, (PathPiece){cut, to, path->to});
        to_middle_m -= length_m;
    }
}

Locator locator_create(const Site *site)
{
    Locator locator = {.site = site};
    ARRAY_EACH (path, &site->paths) {
        const Place *from = &site->places.items[path->from], *to = &site->places.items[path->to];
        Shape straight = {(Point[]){from->at, to->at}, 2, 2};
        if (from->located && to->located)
            add_path(&locator, path, path->shape.count ? &path->shape : &straight);
    }
    return locator;
}

void locator_clear(Locator *locator)
{
    ARRAY_CLEAR(&locator->pieces);
}

static double distance_to_place_m(const Place *place, Point point)
{
    if (place->polygon.count)
        return shape_contains(&place->polygon, point) ? 0
                                                      : shape_distance_m(&place->polygon, point);
    return fmax(point_distance_m(place->at, point) - fmax(place->radius_m, 0), 0);
}

static void consider(Location *location, uint32_t place, double distance_m, uint32_t former)
{
    if (distance_m < location->distance_m) {
        location->place = place;
        location->distance_m = distance_m;
    }
    if (place == former)
        location->former_m = fmin(location->former_m, distance_m);
}

/* A quick test, which spares most pieces the exact one. */
static bool is_beyond(const PathPiece *piece, Point point, double reach_m)
{
    return point.x_m < MIN(piece->from.x_m, piece->to.x_m) - reach_m ||
           point.x_m > MAX(piece->from.x_m, piece->to.x_m) + reach_m ||
           point.y_m < MIN(piece->from.y_m, piece->to.y_m) - reach_m ||
           point.y_m > MAX(piece->from.y_m, piece->to.y_m) + reach_m;
}

Location locator_find(const Locator *locator, Point point, uint32_t former)
{
    Location location = {SITE_NONE, INFINITY, INFINITY};
    const Place *places = locator->site->places.items;
    for (uint32_t place = 0; place < locator->site->places.count; place++)
        if (places[place].located)
            consider(&location, place, distance_to_place_m(&places[place], point), former);
    ARRAY_EACH (piece, &locator->pieces)
        if (piece->place == former || !is_beyond(piece, point, location.distance_m))
            consider(&location, piece->place,
                     point_distance_m(point, point_nearest_between(piece->from, piece->to, point)),
                     former);
    return location;
}
