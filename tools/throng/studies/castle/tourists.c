#include "tools/throng/studies/castle/tourists.h"

#include <math.h>

#include "base/random.h"

#define FIRST_ENTRY_S (9.0 * HOUR_S)
#define ENTRY_SPAN_S (5.0 * HOUR_S)
#define MEDIAN_BUDGET_S (2.0 * HOUR_S)
#define MEDIAN_RELUCTANCE_S 200.0 /* a journey this long makes a place e times less likely */
#define TASTE_SPREAD 0.8
#define SAME_GATE_CHANCE 0.7

enum { DAILY_VISITORS = 500, TASTES = 3 };

typedef struct {
    const Site *site;
    const Routes *routes;
    double *liking; /* [taste][place] */
    double *gates;  /* [place]: the share of entries */
    double days, midnight_s;
    Random random;
    Tourists made;
} Outing;

static void count_presence(Outing *outing, uint32_t place, double from_s, double to_s)
{
    size_t zones = outing->site->zones.count;
    size_t first = (size_t)ceil((from_s - outing->midnight_s) / TOURIST_SLOT_S);
    size_t end = (size_t)ceil((to_s - outing->midnight_s) / TOURIST_SLOT_S);
    for (size_t slot = first; slot < MIN(end, TOURIST_DAY_SLOTS); slot++)
        for (size_t zone = 0; zone < zones; zone++)
            ARRAY_EACH (member, &outing->site->zones.items[zone].places)
                outing->made.people[slot * zones + zone] += (*member == place) / outing->days;
}

/* A traveller counts at the nearer end of each leg. */
static VisitStop go_to(Outing *outing, VisitStop from, uint32_t goal, double stay_s)
{
    double time_s = from.leave_s;
    for (uint32_t at = from.place; at != goal;) {
        const Leg *leg = &outing->routes->legs[routes_first_leg(outing->routes, at, goal)];
        double half_s = (leg->ride_s + leg->walk_m / WALKING_SPEED_M_PER_S) / 2;
        count_presence(outing, at, time_s, time_s + half_s);
        count_presence(outing, leg->to, time_s + half_s, time_s + 2 * half_s);
        time_s += 2 * half_s;
        at = leg->to;
    }
    count_presence(outing, goal, time_s, time_s + stay_s);
    VisitStop stop = {goal, time_s, time_s + stay_s};
    visits_add_stop(&outing->made.visits, stop);
    return stop;
}

static uint32_t choose(Outing *outing, uint32_t from, const double *liking, double reluctance_s)
{
    size_t places = outing->site->places.count;
    g_autofree double *weights = g_new(double, places);
    for (size_t to = 0; to < places; to++)
        weights[to] = liking[to] * exp(-routes_travel_s(outing->routes, from, to) / reluctance_s);
    return (uint32_t)random_choice(&outing->random, weights, places);
}

static void make_visit(Outing *outing)
{
    Random *random = &outing->random;
    size_t places = outing->site->places.count;
    g_autofree double *liking =
        g_memdup2(outing->liking + random_below(random, TASTES) * places, places * sizeof(double));
    double reluctance_s = MEDIAN_RELUCTANCE_S * exp(0.3 * random_normal(random));
    double entry_s = outing->midnight_s + FIRST_ENTRY_S + ENTRY_SPAN_S * random_uniform(random);
    double end_s = entry_s + MEDIAN_BUDGET_S * exp(0.35 * random_bell(random));
    uint32_t gate = (uint32_t)random_choice(random, outing->gates, places);
    visits_begin(&outing->made.visits, "");
    VisitStop stop = go_to(outing, (VisitStop){gate, entry_s, entry_s}, gate, 0);
    while (stop.leave_s + routes_travel_s(outing->routes, stop.place, gate) < end_s) {
        uint32_t next = choose(outing, stop.place, liking, reluctance_s);
        if (liking[next] == 0)
            break;
        liking[next] = 0;
        stop = go_to(outing, stop, next,
                     outing->site->places.items[next].dwell_s * random_gamma(random, 4) / 4);
    }
    if (random_uniform(random) > SAME_GATE_CHANCE)
        gate = choose(outing, stop.place, outing->gates, reluctance_s);
    go_to(outing, stop, gate, 0);
}

Tourists tourists_simulate(const Site *site, int32_t first_day, size_t days, uint64_t tastes,
                           uint64_t seed)
{
    size_t places = site->places.count;
    g_autoptr(Routes) routes = routes_create(site, NULL);
    g_autofree double *weights = g_new0(double, (TASTES + 1) * places);
    Outing outing = {.site = site,
                     .routes = routes,
                     .liking = weights,
                     .gates = weights + TASTES * places,
                     .days = (double)days,
                     .random = random_stream(seed, (uint64_t)first_day),
                     .made.people = g_new0(double, TOURIST_DAY_SLOTS * site->zones.count)};
    Random random = random_stream(tastes, 0);
    for (size_t i = 0; i < places; i++) {
        const Place *place = &site->places.items[i];
        outing.gates[i] = place->gate ? place->arrivals_per_h : 0;
        for (size_t taste = 0; taste < TASTES && !place->gate; taste++)
            outing.liking[taste * places + i] =
                place->attraction * exp(TASTE_SPREAD * random_normal(&random));
    }
    for (int32_t day = first_day; day < first_day + (int32_t)days; day++) {
        outing.midnight_s = time_from_local(site->calendar.zone, day, 0);
        for (size_t i = 0; i < DAILY_VISITORS; i++)
            make_visit(&outing);
    }
    return outing.made;
}

void tourists_clear(Tourists *tourists)
{
    visits_clear(&tourists->visits);
    g_clear_pointer(&tourists->people, g_free);
}
