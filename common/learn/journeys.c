#include "learn/journeys.h"

#include <math.h>

/* A last stop at a gate that is shorter than this only records the way out. */
#define PASSING_THROUGH_S 0.25

/* Visits at the very edge of a recording were cut by it, if there are several. */
#define EDGE_S 1.0
enum { SEVERAL = 5 };

static bool is_counted(const Site *site, uint32_t gate)
{
    ARRAY_EACH (sensor, &site->sensors)
        if ((sensor->from == SITE_OUTSIDE && sensor->to == gate) ||
            (sensor->to == SITE_OUTSIDE && sensor->from == gate))
            return true;
    return false;
}

/* Someone who appears in the middle passed no counter, so a gate without one is likelier. */
static uint32_t likeliest_gate(const Site *site, const Routes *routes, uint32_t place,
                               bool entering)
{
    uint32_t best = SITE_NONE;
    double least_s = INFINITY;
    for (uint32_t gate = 0; gate < site->places.count; gate++) {
        if (!site->places.items[gate].gate)
            continue;
        double cost_s =
            entering ? routes_travel_s(routes, gate, place) : routes_travel_s(routes, place, gate);
        if (cost_s < least_s && is_counted(site, gate))
            cost_s *= 2;
        if (cost_s < least_s) {
            least_s = cost_s;
            best = gate;
        }
    }
    return best;
}

typedef struct {
    Journeys *journeys;
    const Site *site;
    const Routes *routes;
    double cut_before_s, cut_after_s;
} Builder;

/* Returns where the first real stop was reached from. */
static uint32_t add_entry(const Builder *builder, VisitStop first)
{
    if (first.arrive_s < builder->cut_before_s)
        return SITE_NONE;
    if (builder->site->places.items[first.place].gate)
        return SITE_OUTSIDE;
    uint32_t gate = likeliest_gate(builder->site, builder->routes, first.place, true);
    if (gate != SITE_NONE)
        ARRAY_PUSH(&builder->journeys->stops,
                   (JourneyStop){gate, SITE_OUTSIDE, first.place, false, first.arrive_s,
                                 first.arrive_s, NAN, first.arrive_s});
    return gate;
}

static void add_journey(const Builder *builder, const VisitStop *stops, size_t count)
{
    const Place *places = builder->site->places.items;
    VisitStop last = stops[count - 1];
    bool cut = last.leave_s > builder->cut_after_s;
    bool exit_row = !cut && count > 1 && places[last.place].gate &&
                    last.leave_s - last.arrive_s < PASSING_THROUGH_S;
    uint32_t from = add_entry(builder, stops[0]);
    double entered_s = from == SITE_NONE ? NAN : stops[0].arrive_s;

    for (size_t i = 0; i + exit_row < count; from = stops[i++].place) {
        JourneyStop stop = {stops[i].place,   from, SITE_NONE, false, stops[i].arrive_s,
                            stops[i].leave_s, NAN,  entered_s};
        stop.leaves = !cut && i + 1 + exit_row == count;
        if (i + 1 < count) {
            stop.next = stops[i + 1].place;
            stop.next_s = stops[i + 1].arrive_s;
        } else if (!cut) {
            stop.next = likeliest_gate(builder->site, builder->routes, stop.place, false);
        }
        if (stop.next != SITE_NONE &&
            isinf(routes_travel_s(builder->routes, stop.place, stop.next)))
            stop.next = SITE_NONE;
        ARRAY_PUSH(&builder->journeys->stops, stop);
    }
}

void journeys_add(Journeys *journeys, const Site *site, const Routes *routes, const Visits *visits)
{
    double first_s = INFINITY, last_s = -INFINITY;
    ARRAY_EACH (stop, &visits->stops) {
        first_s = fmin(first_s, stop->arrive_s);
        last_s = fmax(last_s, stop->leave_s);
    }
    size_t at_start = 0, at_end = 0;
    ARRAY_EACH (stop, &visits->stops) {
        at_start += stop->arrive_s < first_s + EDGE_S;
        at_end += stop->leave_s > last_s - EDGE_S;
    }
    journeys->first_s = journeys->stops.count ? fmin(journeys->first_s, first_s) : first_s;
    journeys->last_s = journeys->stops.count ? fmax(journeys->last_s, last_s) : last_s;

    Builder builder = {journeys, site, routes, at_start >= SEVERAL ? first_s + EDGE_S : -INFINITY,
                       at_end >= SEVERAL ? last_s - EDGE_S : INFINITY};
    ARRAY_EACH (visit, &visits->list)
        if (visit->stop_count)
            add_journey(&builder, visit_stops(visits, visit), visit->stop_count);
}

void journeys_clear(Journeys *journeys)
{
    ARRAY_CLEAR(&journeys->stops);
}
