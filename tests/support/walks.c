#include "tests/support/walks.h"

#include <math.h>

#include "site/routes.h"
#include "tests/support/support.h"

static uint32_t index_of(const Site *site, const char *id)
{
    uint32_t place = site_find_place(site, id);
    ck_assert_msg(place != SITE_NONE, "there is no place \"%s\"", id);
    return place;
}

const Place *test_place(const Site *site, const char *id)
{
    return &site->places.items[index_of(site, id)];
}

double test_walk_m(const Site *site, const char *from, const char *to)
{
    g_autoptr(Routes) routes = routes_create(site, NULL);
    return routes_travel_s(routes, index_of(site, from), index_of(site, to)) *
           WALKING_SPEED_M_PER_S;
}

void assert_connected_and_zoned(const Site *site)
{
    g_autoptr(Routes) routes = routes_create(site, NULL);
    g_autofree int *zones = g_new0(int, site->places.count);
    ARRAY_EACH (zone, &site->zones)
        ARRAY_EACH (place, &zone->places)
            zones[*place]++;
    for (size_t place = 0; place < site->places.count; place++) {
        const char *id = site->places.items[place].id;
        ck_assert_msg(
            isfinite(routes_travel_s(routes, 0, place) + routes_travel_s(routes, place, 0)),
            "\"%s\" is cut off", id);
        ck_assert_msg(zones[place] == 1, "\"%s\" is in %d zones", id, zones[place]);
    }
}
