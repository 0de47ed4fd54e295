#include "feed/crossings.h"

#include "base/stats.h"

#define TILED_SHARE 0.9
#define LOST_S (1.0 * HOUR_S) /* a track that is lost for longer begins another visit */

enum { SAMPLED_FIXES = 2000 };

static uint32_t place_at(const Site *site, Fix fix, uint32_t likely)
{
    Point point = fix_point(fix, site->projection);
    if (likely != SITE_NONE && shape_contains(&site->places.items[likely].polygon, point))
        return likely;
    for (uint32_t place = 0; place < site->places.count; place++)
        if (shape_contains(&site->places.items[place].polygon, point))
            return place;
    return SITE_NONE;
}

bool crossings_apply(const Site *site, const Observations *tracks)
{
    size_t sampled = 0, within = 0;
    for (size_t i = 0; i < tracks->list.count; i += tracks->list.count / SAMPLED_FIXES + 1) {
        sampled++;
        within += place_at(site, tracks->list.items[i].fix, SITE_NONE) != SITE_NONE;
    }
    return sampled && (double)within >= TILED_SHARE * (double)sampled;
}

static int compare_tracks(const void *a, const void *b)
{
    return g_strcmp0((*(const Observation *const *)a)->track,
                     (*(const Observation *const *)b)->track);
}

/* People come into view and leave it between fixes: on average, half a fix before and after. */
static void extend_ends(Visits *visits, size_t first_visit, double half_period_s)
{
    for (size_t i = first_visit; i < visits->list.count; i++) {
        const Visit *visit = &visits->list.items[i];
        visits->stops.items[visit->first_stop].arrive_s -= half_period_s;
        visits->stops.items[visit->first_stop + visit->stop_count - 1].leave_s += half_period_s;
    }
}

void crossings_find_visits(const Site *site, const Observations *tracks, Visits *visits)
{
    ARRAY(const Observation *) fixes = {0};
    ARRAY_EACH (fix, &tracks->list)
        if (fix->track)
            ARRAY_PUSH(&fixes, fix);
    ARRAY_SORT(&fixes, compare_tracks);

    size_t first_visit = visits->list.count;
    Floats periods_s = {0};
    const Observation *last = NULL;
    ARRAY_EACH (each, &fixes) {
        const Observation *fix = *each;
        bool goes_on = last && last->track == fix->track && fix->time_s - last->time_s < LOST_S;
        uint32_t before = goes_on ? ARRAY_LAST(&visits->stops).place : SITE_NONE;
        uint32_t place = place_at(site, fix->fix, before);
        if (place == SITE_NONE)
            continue;
        double crossed_s = goes_on ? (last->time_s + fix->time_s) / 2 : fix->time_s;
        if (goes_on)
            ARRAY_LAST(&visits->stops).leave_s = place == before ? fix->time_s : crossed_s;
        else
            visits_begin(visits, fix->track);
        if (place != before)
            visits_add_stop(visits, (VisitStop){place, crossed_s, fix->time_s});
        if (goes_on)
            ARRAY_PUSH(&periods_s, (float)(fix->time_s - last->time_s));
        last = fix;
    }
    if (periods_s.count)
        extend_ends(visits, first_visit, stats_median(periods_s.items, periods_s.count) / 2);
    ARRAY_CLEAR(&periods_s);
    ARRAY_CLEAR(&fixes);
}
