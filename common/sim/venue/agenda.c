#include "sim/venue/agenda.h"

#include <math.h>

#include "sim/venue/exits.h"

/* Each period has tables over every two places, of some 20 bytes a pair. */
#define MOST_PAIRS 6e7

static bool equal(const double *a, const double *b, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (a[i] != (b ? b[i] : 1))
            return false;
    return true;
}

/* With no factors, `other` stands for the site as usual. */
static bool same_period(const Site *site, const Period *period, const Period *other)
{
    return equal(period->speeds, other->speeds, site->paths.count) &&
           equal(period->appeal, other->appeal, site->places.count);
}

static void period_clear(Period *period)
{
    g_free(period->speeds);
    g_free(period->appeal);
    g_clear_pointer(&period->ways, ways_unref);
}

static bool find_periods(Agenda *agenda, double from_s, Error *error)
{
    const Changes *changes = &agenda->changes;
    const Site *site = changes->site;
    double pairs = (double)site->places.count * (double)site->places.count;
    size_t most = (size_t)fmin(AGENDA_MAX_PERIODS, fmax(MOST_PAIRS / pairs, 3));
    while (isfinite(from_s)) {
        Period period = {from_s, changes_factors(changes, CHANGE_SPEED, site->paths.count, from_s),
                         changes_factors(changes, CHANGE_APPEAL, site->places.count, from_s), NULL};
        if (agenda->periods.count && same_period(site, &period, &ARRAY_LAST(&agenda->periods)))
            period_clear(&period);
        else
            ARRAY_PUSH(&agenda->periods, period);
        if (agenda->periods.count > most)
            return error_set(error, "the paths and places may change at most %zu times", most - 1);
        from_s = changes_next_s(changes, from_s);
    }
    return true;
}

static bool check_periods(const Agenda *agenda, const Routes *usual, Error *error)
{
    ARRAY_EACH (period, &agenda->periods) {
        g_autoptr(Routes) routes = routes_create(agenda->changes.site, period->speeds);
        if (!exits_check(agenda->changes.site, routes, period->appeal, usual, error))
            return error_prefix(error, "from %s", time_format(period->from_s).text);
    }
    return true;
}

static Agenda *draw_up(const Site *site, const Routes *usual, const cJSON *scenarios,
                       bool last_muted, double from_s, Error *error)
{
    g_autoptr(Agenda) agenda = g_atomic_rc_box_new0(Agenda);
    agenda->scenarios = cJSON_Duplicate(scenarios, true);
    return changes_read(&agenda->changes, site, scenarios, last_muted, error) &&
                   find_periods(agenda, from_s, error) && check_periods(agenda, usual, error)
               ? g_steal_pointer(&agenda)
               : NULL;
}

bool agenda_check(const Site *site, const cJSON *scenarios, double from_s, Error *error)
{
    g_autoptr(Routes) usual = routes_create(site, NULL);
    g_autoptr(Agenda) agenda = draw_up(site, usual, scenarios, false, from_s, error);
    return agenda != NULL;
}

static Ways *ways_for(const Agenda *agenda, const Period *period, Ways *usual, Error *error)
{
    const Site *site = agenda->changes.site;
    if (site->places.count == usual->routes->place_count &&
        2 * site->paths.count == usual->routes->leg_count &&
        same_period(site, period, &(Period){0}))
        return ways_ref(usual);
    for (const Period *earlier = agenda->periods.items; earlier < period; earlier++)
        if (same_period(site, period, earlier))
            return ways_ref(earlier->ways);
    return ways_alter(usual, site, period->speeds, period->appeal, error);
}

Agenda *agenda_create(const Site *site, Ways *usual, const cJSON *scenarios, bool last_muted,
                      double from_s, Error *error)
{
    g_autoptr(Agenda) agenda = draw_up(site, usual->routes, scenarios, last_muted, from_s, error);
    for (size_t i = 0; agenda && i < agenda->periods.count; i++) {
        agenda->periods.items[i].ways = ways_for(agenda, &agenda->periods.items[i], usual, error);
        if (!agenda->periods.items[i].ways)
            return NULL;
    }
    return g_steal_pointer(&agenda);
}

Agenda *agenda_ref(Agenda *agenda)
{
    return g_atomic_rc_box_acquire(agenda);
}

static void clear(void *box)
{
    Agenda *agenda = box;
    cJSON_Delete(agenda->scenarios);
    changes_clear(&agenda->changes);
    ARRAY_EACH (period, &agenda->periods)
        period_clear(period);
    ARRAY_CLEAR(&agenda->periods);
}

void agenda_unref(Agenda *agenda)
{
    g_atomic_rc_box_release_full(agenda, clear);
}

Ways *agenda_ways_at(const Agenda *agenda, double time_s)
{
    size_t index = agenda->periods.count - 1;
    while (index > 0 && agenda->periods.items[index].from_s > time_s)
        index--;
    return agenda->periods.items[index].ways;
}
