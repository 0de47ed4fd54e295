#include "site/routes.h"

#include <math.h>

#include "base/heap.h"

_Static_assert(2 * (SITE_MAX_PATHS + SITE_MAX_PLACES / 2) < ROUTE_NONE, "a leg fits 16 bits");

/* Dijkstra's search, backwards from the destination. */
static void find_routes_to(Routes *routes, const Indices *legs_into, uint32_t destination,
                           Heap *frontier)
{
    float *travel_s = routes->travel_s + destination * routes->place_count;
    uint16_t *first_leg = routes->first_leg + destination * routes->place_count;
    for (size_t place = 0; place < routes->place_count; place++) {
        travel_s[place] = place == destination ? 0 : INFINITY;
        first_leg[place] = ROUTE_NONE;
    }
    heap_push(frontier, (HeapItem){0, destination});
    while (frontier->count) {
        HeapItem here = heap_pop(frontier);
        if (here.key > travel_s[here.index])
            continue;
        ARRAY_EACH (index, &legs_into[here.index]) {
            const Leg *leg = &routes->legs[*index];
            float via_s = here.key + leg->ride_s + leg->walk_m / (float)WALKING_SPEED_M_PER_S;
            if (via_s < travel_s[leg->from]) {
                travel_s[leg->from] = via_s;
                first_leg[leg->from] = (uint16_t)*index;
                heap_push(frontier, (HeapItem){via_s, leg->from});
            }
        }
    }
}

static void add_legs(Routes *routes, const Path *path, double speed_factor)
{
    bool open = speed_factor > 0;
    double length_m = open ? path->length_m / speed_factor : path->length_m;
    bool ride = path->ride_speed_m_per_s > 0;
    float walk_m = ride ? 0 : (float)length_m;
    float ride_s = ride ? (float)(path->wait_s + length_m / path->ride_speed_m_per_s) : 0;
    routes->legs[routes->leg_count++] = (Leg){path->from, path->to, walk_m, ride_s, open};
    routes->legs[routes->leg_count++] =
        (Leg){path->to, path->from, walk_m, ride_s, open && !path->one_way};
}

Routes *routes_create(const Site *site, const double *speed_factors)
{
    size_t places = site->places.count;
    Routes *routes = g_new0(Routes, 1);
    routes->place_count = places;
    routes->legs = g_new(Leg, 2 * site->paths.count);
    routes->first_leg = g_new(uint16_t, places * places);
    routes->travel_s = g_new(float, places *places);
    for (size_t path = 0; path < site->paths.count; path++)
        add_legs(routes, &site->paths.items[path], speed_factors ? speed_factors[path] : 1);

    g_autofree Indices *legs_into = g_new0(Indices, places);
    for (uint32_t leg = 0; leg < routes->leg_count; leg++)
        if (routes->legs[leg].open)
            ARRAY_PUSH(&legs_into[routes->legs[leg].to], leg);
    Heap frontier = {0};
    for (uint32_t place = 0; place < places; place++)
        find_routes_to(routes, legs_into, place, &frontier);

    ARRAY_CLEAR(&frontier);
    for (size_t place = 0; place < places; place++)
        ARRAY_CLEAR(&legs_into[place]);
    return routes;
}

void routes_free(Routes *routes)
{
    if (!routes)
        return;
    g_free(routes->legs);
    g_free(routes->first_leg);
    g_free(routes->travel_s);
    g_free(routes);
}
