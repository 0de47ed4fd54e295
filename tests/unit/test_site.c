#include <math.h>

#include "base/random.h"
#include "site/routes.h"
#include "tests/support/support.h"

#define TWO_PLACES                                                                                 \
    "'places': [{'id': 'g', 'gate': true, 'x': 0, 'y': 0}, {'id': 'a', 'x': 3, 'y': 4}]"

static const struct {
    const char *keys, *message;
} refusals[] = {
    {"'plases': []", "unknown key \"plases\""},
    {"'timezone': 'Europe/Pariss'", "\"timezone\": \"Europe/Pariss\" is not"},
    {"'timezone': 'CET1'", "\"timezone\""},
    {"'step_s': '5'", "\"step_s\" must be a number"},
    {"'step_s': 5, 'step_s': 6", "given twice"},
    {"'places': [{'id': 'a', 'atraction': 1}]", "places[0] (\"a\"): unknown key \"atraction\""},
    {"'places': [{'id': 'a'}, {'id': 'a'}]", "places[1] (\"a\"): the id is used twice"},
    {"'places': [{'id': 'a/#'}]", "must not hold"},
    {"'places': [{'id': 'a', 'lat': 1}]", "give both"},
    {"'places': [{'id': 'a', 'x': 1, 'y': 1}, {'id': 'b', 'lat': 1, 'lon': 1}]", "the site uses"},
    {"'places': [{'id': 'a'}, {'id': 'b'}], 'paths': [{'from': 'a', 'to': 'b'}]", "length_m"},
    {TWO_PLACES ", 'paths': [{'from': 'a', 'to': 'z'}]", "paths[0]: \"to\" is \"z\""},
    {TWO_PLACES ", 'zones': [{'id': 'site', 'places': ['a']}]", "reserved"},
    {TWO_PLACES ", 'zones': [{'id': 'z', 'places': ['a', 'a']}]", "twice"},
    {TWO_PLACES ", 'sensors': [{'id': 's', 'kind': 'radar'}]", "\"kind\" is \"radar\""},
    {TWO_PLACES ", 'sensors': [{'id': 's', 'kind': 'flow', 'from': 'g', 'to': 'a'}]", "no path"},
    {TWO_PLACES ", 'sensors': [{'id': 's', 'kind': 'flow', 'from': 'outside', 'to': 'a'}]", "gate"},
    {TWO_PLACES ", 'sensors': [{'id': 's', 'kind': 'footfall', 'zone': 'a'}]", "unknown key"},
    {"'hours': {'mon': '9-5'}", "hours: \"mon\" is \"9-5\""},
    {"'calendar': [{'date': '2026-02-30'}]", "calendar[0]: \"date\""},
};

START_TEST(a_bad_site_is_refused_with_the_key_and_the_cause)
{
    Error error;
    ck_assert_ptr_null(
        site_from_json(test_json("{'id': 's', %s}", refusals[_i].keys), ".", &error));
    ck_assert_contains(error.message, refusals[_i].message);
}
END_TEST

START_TEST(a_path_is_as_long_as_the_straight_line_by_default)
{
    g_autoptr(Site) site =
        test_site("{'id': 's', 'places': [{'id': 'a', 'lat': 60, 'lon': 179.999}, "
                  "{'id': 'b', 'lat': 60, 'lon': -179.999}], 'paths': [{'from': 'a', 'to': 'b'}]}");
    ck_assert_near(site->paths.items[0].length_m, 111.2, 0.1);
}
END_TEST

START_TEST(opening_hours_follow_the_local_clock_and_the_calendar)
{
    g_autoptr(Site) site = test_site(
        "{'id': 's', 'timezone': 'Europe/Berlin', 'hours': {'daily': '09:00-18:00', "
        "'sat': '20:00-04:00'}, 'calendar': [{'date': '2026-10-26', 'hours': 'closed'}]}");
    const Calendar *calendar = &site->calendar;
    ck_assert(!calendar_is_open(calendar, test_time_s("2026-10-23T08:59:00+02:00")));
    ck_assert(calendar_is_open(calendar, test_time_s("2026-10-23T09:00:00+02:00")));
    ck_assert(!calendar_is_open(calendar, test_time_s("2026-10-26T12:00:00+01:00")));
    ck_assert_near(calendar_closes_s(calendar, test_time_s("2026-10-24T21:00:00+02:00")),
                   test_time_s("2026-10-25T04:00:00+01:00"), 0);

    g_autoptr(Site) always = test_site("{'id': 's'}");
    ck_assert(isinf(calendar_closes_s(&always->calendar, test_time_s("2026-10-24T21:00:00Z"))));
}
END_TEST

static Site *random_network(Random *random, uint32_t places)
{
    g_autoptr(GString) text = g_string_new("{'id': 's', 'places': [");
    for (uint32_t i = 0; i < places; i++)
        g_string_append_printf(text, "%s{'id': '%u'}", i ? "," : "", i);
    g_string_append(text, "], 'paths': [");
    for (uint32_t i = 0; i < 2 * places; i++) {
        uint32_t from = random_below(random, places);
        uint32_t to = (from + 1 + random_below(random, places - 1)) % places;
        g_string_append_printf(text, "%s{'from': '%u', 'to': '%u', 'length_m': %u, 'one_way': %s}",
                               i ? "," : "", from, to, random_below(random, 100),
                               random_below(random, 2) ? "true" : "false");
    }
    return test_site(g_string_append(text, "]}")->str);
}

START_TEST(no_leg_shortens_a_route_and_following_one_takes_its_time)
{
    const uint32_t places = 20;
    Random random = random_stream(1, (uint64_t)_i);
    g_autoptr(Site) site = random_network(&random, places);
    g_autoptr(Routes) routes = routes_create(site, NULL);
    for (uint32_t to = 0; to < places; to++) {
        for (const Leg *leg = routes->legs; leg < routes->legs + routes->leg_count; leg++)
            ck_assert(!leg->open || routes_travel_s(routes, leg->from, to) <=
                                        routes_travel_s(routes, leg->to, to) +
                                            leg->walk_m / WALKING_SPEED_M_PER_S + 1e-3);
        uint32_t at = 0;
        double walked_m = 0;
        for (uint16_t leg; (leg = routes_first_leg(routes, at, to)) != ROUTE_NONE;) {
            ck_assert(routes->legs[leg].open);
            walked_m += routes->legs[leg].walk_m;
            at = routes->legs[leg].to;
        }
        if (at == to)
            ck_assert_near(routes_travel_s(routes, 0, to), walked_m / WALKING_SPEED_M_PER_S, 1e-3);
        else
            ck_assert(isinf(routes_travel_s(routes, 0, to)));
    }
}
END_TEST

TEST_SUITE(site, tests)
{
    tcase_add_loop_test(tests, a_bad_site_is_refused_with_the_key_and_the_cause, 0,
                        G_N_ELEMENTS(refusals));
    tcase_add_test(tests, a_path_is_as_long_as_the_straight_line_by_default);
    tcase_add_test(tests, opening_hours_follow_the_local_clock_and_the_calendar);
    tcase_add_loop_test(tests, no_leg_shortens_a_route_and_following_one_takes_its_time, 0, 10);
}
