#include "tests/support/park.h"

#include <math.h>

#include "base/random.h"
#include "tests/support/support.h"

#define PATIENCE_S 300.0
#define LEAVE_CHANCE 0.3

cJSON *park_document(const char *more)
{
    g_autoptr(GString) places = g_string_new("{'id': 'g', 'gate': true, 'x': 0, 'y': 0}");
    g_autoptr(GString) paths = g_string_new("{'from': 'g', 'to': 'p1'}");
    for (int i = 1; i < PARK_PLACES; i++) {
        g_string_append_printf(places, ", {'id': 'p%d', 'x': %d, 'y': 0}", i, 150 * i);
        if (i > 1)
            g_string_append_printf(paths, ", {'from': 'p%d', 'to': 'p%d'}", i - 1, i);
    }
    return test_json("{'id': 'park', 'places': [%s], 'paths': [%s], 'zones': ["
                     "{'id': 'near', 'places': ['g', 'p1', 'p2', 'p3', 'p4']}, "
                     "{'id': 'far', 'places': ['p5', 'p6', 'p7', 'p8']}]%s}",
                     places->str, paths->str, more);
}

Site *park_site(void)
{
    Error error;
    Site *site = site_from_json(park_document(""), ".", &error);
    ck_assert_ok(site, &error);
    return site;
}

void park_odds(const Routes *routes, uint32_t at, unsigned seen, double odds[PARK_PLACES])
{
    static const double appeal[PARK_PLACES] = {0, 1, 2, 1, 0.5, 1, 1, 4, 2};
    double total = 0;
    for (uint32_t place = 1; place < PARK_PLACES; place++)
        total += odds[place] =
            seen >> place & 1
                ? 0
                : appeal[place] * exp(-routes_travel_s(routes, at, place) / PATIENCE_S);
    odds[0] = total == 0 ? 1 : seen ? LEAVE_CHANCE : 0;
    for (uint32_t place = 1; place < PARK_PLACES && total > 0; place++)
        odds[place] *= (1 - odds[0]) / total;
}

void park_simulate(const Routes *routes, size_t visitors, uint64_t seed, Visits *visits)
{
    Random random = random_stream(seed, 0);
    double monday_s = test_time_s("2026-06-01T09:00:00Z");
    for (size_t i = 0; i < visitors; i++) {
        g_autofree char *name = g_strdup_printf("v%zu", i);
        double entry_s =
            monday_s + (double)(i % WEEK_DAYS * DAY_S) + random_below(&random, 4 * HOUR_S);
        VisitStop stop = {0, entry_s, entry_s};
        visits_begin(visits, name);
        visits_add_stop(visits, stop);
        for (unsigned seen = 0; !(seen & 1); seen |= 1U << stop.place) {
            double odds[PARK_PLACES];
            park_odds(routes, stop.place, seen, odds);
            uint32_t next = (uint32_t)random_choice(&random, odds, PARK_PLACES);
            double arrive_s = stop.leave_s + routes_travel_s(routes, stop.place, next);
            stop = (VisitStop){next, arrive_s,
                               arrive_s + (next ? 300 + random_below(&random, 600) : 0)};
            visits_add_stop(visits, stop);
        }
    }
}

const char *park_write_visits(const Site *site, const Visits *visits)
{
    g_autoptr(GString) text = g_string_new("visitor,place,arrive,leave\n");
    ARRAY_EACH (visit, &visits->list)
        for (size_t i = 0; i < visit->stop_count; i++) {
            VisitStop stop = visit_stops(visits, visit)[i];
            g_string_append_printf(text, "%s,%s,%s,%s\n", visit->visitor,
                                   site->places.items[stop.place].id,
                                   time_format(stop.arrive_s).text, time_format(stop.leave_s).text);
        }
    return test_file("visits.csv", text->str);
}
