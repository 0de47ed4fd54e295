#include <math.h>

#include "base/random.h"
#include "feed/stays.h"
#include "tests/support/support.h"

/* A street: a gate, three places and a junction, then another gate. */
#define STREET                                                                                     \
    "{'id': 's', 'places': [{'id': 'west', 'gate': true, 'x': 0, 'y': 0}, "                        \
    "{'id': 'a', 'x': 200, 'y': 0}, {'id': 'b', 'x': 400, 'y': 0}, "                               \
    "{'id': 'c', 'x': 600, 'y': 0}, "                                                              \
    "{'id': 'bend', 'x': 700, 'y': 0, 'attraction': 0}, "                                          \
    "{'id': 'east', 'gate': true, 'x': 900, 'y': 0}]}"

enum { WEST, A, B, C, BEND, EAST };

typedef struct {
    Observations fixes;
    Random random;
    double every_s, jitter_m, stray_share;
    double time_s, x_m;
} Phone;

static void take_fix(Phone *phone)
{
    double spread_m = random_uniform(&phone->random) < phone->stray_share ? 150 : phone->jitter_m;
    Fix fix = {.x = phone->x_m + spread_m * random_normal(&phone->random),
               .y = spread_m * random_normal(&phone->random)};
    observations_add(
        &phone->fixes,
        (Observation){.time_s = phone->time_s, .sensor = SITE_NONE, .track = "phone", .fix = fix});
    phone->time_s += phone->every_s;
}

static void walk_to(Phone *phone, double x_m)
{
    while (phone->x_m < x_m) {
        take_fix(phone);
        phone->x_m = fmin(phone->x_m + 1.2 * phone->every_s, x_m);
    }
}

static void stand(Phone *phone, double duration_s)
{
    for (double until_s = phone->time_s + duration_s; phone->time_s < until_s;)
        take_fix(phone);
}

static void assert_places(const Visits *visits, size_t index, const uint32_t *places, size_t count)
{
    const Visit *visit = &visits->list.items[index];
    ck_assert_uint_eq(visit->stop_count, count);
    for (size_t i = 0; i < count; i++)
        ck_assert_uint_eq(visit_stops(visits, visit)[i].place, places[i]);
}

START_TEST(stays_survive_jitter_strays_and_a_lost_signal)
{
    g_autoptr(Site) site = test_site(STREET);
    Phone phone = {.random = random_stream(1, (uint64_t)_i),
                   .every_s = (const double[]){1, 5, 10}[_i % 3],
                   .jitter_m = 7,
                   .stray_share = 0.04,
                   .x_m = -100};
    walk_to(&phone, 200);
    stand(&phone, 600);
    walk_to(&phone, 600);
    stand(&phone, 60);
    phone.time_s += 900;
    stand(&phone, 60);
    walk_to(&phone, 700);
    stand(&phone, 300);
    walk_to(&phone, 1000);

    g_auto(Visits) visits = {0};
    stays_find_visits(site, &phone.fixes, &visits);
    ck_assert_uint_eq(visits.list.count, 1);
    assert_places(&visits, 0, (const uint32_t[]){WEST, A, C, EAST}, 4);
    const VisitStop *stops = visits.stops.items;
    ck_assert_near(stops[1].leave_s - stops[1].arrive_s, 600, 75);
    ck_assert_near(stops[2].leave_s - stops[2].arrive_s, 1020, 75);
    observations_clear(&phone.fixes);
}
END_TEST

START_TEST(a_night_ends_a_visit_and_a_track_may_miss_the_gates)
{
    g_autoptr(Site) site = test_site(STREET);
    Phone phone = {.every_s = 30, .x_m = 300};
    walk_to(&phone, 400);
    stand(&phone, 300);
    phone.time_s += DAY_S;
    phone.x_m = 0;
    walk_to(&phone, 920);

    g_auto(Visits) visits = {0};
    stays_find_visits(site, &phone.fixes, &visits);
    ck_assert_uint_eq(visits.list.count, 2);
    assert_places(&visits, 0, (const uint32_t[]){B}, 1);
    assert_places(&visits, 1, (const uint32_t[]){WEST, EAST}, 2);
    observations_clear(&phone.fixes);
}
END_TEST

TEST_SUITE(stays, tests)
{
    tcase_add_loop_test(tests, stays_survive_jitter_strays_and_a_lost_signal, 0, 30);
    tcase_add_test(tests, a_night_ends_a_visit_and_a_track_may_miss_the_gates);
}
