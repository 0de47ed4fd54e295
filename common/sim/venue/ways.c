#include "sim/venue/ways.h"

#include <math.h>

/* Nobody stays for ever, whatever a model file says. */
#define LEAST_ONWARD_STAY_S 0.05F

static Lottery add_lottery(Ways *ways, const Options *options)
{
    double total = 0;
    ARRAY_EACH (option, options)
        total += option->weight;
    size_t count = total > 0 ? options->count : 0;
    Lottery lottery = {(uint32_t)ways->lots.count, (uint32_t)count};
    g_autofree double *fill = g_new(double, count + 1);
    for (size_t i = 0; i < count; i++) {
        uint16_t place = (uint16_t)options->items[i].place;
        ARRAY_PUSH(&ways->lots, (Lot){UINT32_MAX, place, place});
        fill[i] = options->items[i].weight * (double)count / total;
    }

    /* Each short column is topped up from a full one, which may then be short itself. */
    size_t full = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t lacking = i; lacking <= i && fill[lacking] < 1; lacking = full) {
            while (full < count && fill[full] <= 1)
                full++;
            if (full == count)
                return lottery;
            Lot *lot = &ways->lots.items[lottery.first_lot + lacking];
            lot->own_chance = (uint32_t)(fill[lacking] * 0x1p32);
            lot->other = (uint16_t)options->items[full].place;
            fill[full] -= 1 - fill[lacking];
            fill[lacking] = 1;
        }
    return lottery;
}

/* A place that is no longer a gate is no way out. */
static void drop_closed_exits(Situation *situation, const Site *site)
{
    ARRAY_EACH (option, &situation->exits)
        if (!site->places.items[option->place].gate)
            option->weight = 0;
}

static bool add_situation(Ways *ways, const Site *site, size_t index, Error *error)
{
    Situation *situation = &ways->habits.situations.items[index];
    WaySituation *way = &ways->situations[index];
    drop_closed_exits(situation, site);
    way->from = situation->from;
    way->onward = add_lottery(ways, &situation->onward);
    way->exits = add_lottery(ways, &situation->exits);
    bool moves_on = way->onward.lot_count && situation->leave_chance < 1;
    way->leave_odds = moves_on ? situation->leave_chance / (1 - situation->leave_chance) : INFINITY;
    for (int step = 0; step <= DWELL_STEPS; step++)
        way->dwell_s[step] = fmaxf(situation->dwell_s[step], LEAST_ONWARD_STAY_S);
    if (index != situation->place) {
        way->next_at_place = ways->situations[situation->place].next_at_place;
        ways->situations[situation->place].next_at_place = (uint16_t)index;
    }
    if (way->exits.lot_count)
        return true;

    for (uint32_t gate = 0; gate < site->places.count; gate++)
        if (site->places.items[gate].gate &&
            isfinite(routes_travel_s(ways->routes, situation->place, gate))) {
            way->exits = add_lottery(ways, &(Options){&(Option){gate, 1}, 1, 1});
            return true;
        }
    for (uint32_t gate = 0; gate < site->places.count; gate++)
        if (site->places.items[gate].gate &&
            isfinite(routes_travel_s(ways->routes, gate, situation->place)))
            return error_set(error, "people can reach \"%s\", but no path leads from it to a gate",
                             site->places.items[situation->place].id);
    /* Nobody can get there, so nobody needs a way out. */
    way->exits = add_lottery(ways, &(Options){&(Option){situation->place, 1}, 1, 1});
    return true;
}

/* The time left has a density in proportion to the share of stays that are longer. */
static void find_time_left(const float *dwell_s, WayPlace *place)
{
    double reach_s[DWELL_STEPS + 1] = {dwell_s[0]};
    for (int step = 1; step <= DWELL_STEPS; step++)
        reach_s[step] = reach_s[step - 1] +
                        (dwell_s[step] - dwell_s[step - 1]) * (1 - (step - 0.5) / DWELL_STEPS);
    place->mean_dwell_s = (float)reach_s[DWELL_STEPS];

    int step = 0;
    for (int i = 0; i <= DWELL_STEPS; i++) {
        double wanted_s = reach_s[DWELL_STEPS] * i / DWELL_STEPS;
        while (step < DWELL_STEPS && reach_s[step] < wanted_s)
            step++;
        double before_s = step ? reach_s[step - 1] : 0, from_s = step ? dwell_s[step - 1] : 0;
        double part = (wanted_s - before_s) / fmax(reach_s[step] - before_s, 1e-9);
        place->left_s[i] = (float)(from_s + fmin(part, 1) * (dwell_s[step] - from_s));
    }
}

static void add_place(Ways *ways, uint16_t place)
{
    const WaySituation *entry = &ways->situations[ways_situation(ways, place, SITE_OUTSIDE)];
    bool lone = entry->from == SITE_OUTSIDE && isinf(entry->leave_odds) &&
                entry->exits.lot_count == 1 &&
                ways->lots.items[entry->exits.first_lot].own == place;
    ways->places[place].lone = lone;
    find_time_left(lone ? entry->dwell_s : ways->situations[place].dwell_s, &ways->places[place]);
}

static bool lay_out(Ways *ways, const Site *site, Error *error)
{
    ways->situations = g_new0(WaySituation, ways->habits.situations.count);
    ways->places = g_new0(WayPlace, site->places.count);
    for (size_t index = 0; index < ways->habits.situations.count; index++)
        if (!add_situation(ways, site, index, error))
            return false;
    for (size_t place = 0; place < site->places.count; place++)
        add_place(ways, (uint16_t)place);
    return true;
}

Ways *ways_create(const Site *site, const Model *model, Error *error)
{
    Ways *ways = g_atomic_rc_box_new0(Ways);
    ways->routes = routes_create(site, NULL);
    if (habits_read(&ways->habits, site, ways->routes, model, error) && lay_out(ways, site, error))
        return ways;
    ways_unref(ways);
    return NULL;
}

Ways *ways_ref(Ways *ways)
{
    return g_atomic_rc_box_acquire(ways);
}

static void clear(void *box)
{
    Ways *ways = box;
    routes_free(ways->routes);
    habits_clear(&ways->habits);
    g_free(ways->situations);
    g_free(ways->places);
    ARRAY_CLEAR(&ways->lots);
}

void ways_unref(Ways *ways)
{
    g_atomic_rc_box_release_full(ways, clear);
}
