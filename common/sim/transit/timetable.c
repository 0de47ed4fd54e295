#include "sim/transit/timetable.h"

#include <math.h>

#include "base/stats.h"

/* Of its capacity, unless the site says otherwise. */
#define USUAL_LOAD_SHARE 0.2F

/* Delays have a long tail: this is the shape of the gamma distribution that stands for them. */
#define DELAY_SHAPE 6.0

struct TimedRun {
    int32_t start_s;
    uint32_t run;
};

static bool read_setting(const cJSON *section, const char *key, double least, double most,
                         float *setting, Error *error)
{
    double value = *setting;
    bool ok = json_get_number(section, key, least, most, &value, error);
    *setting = (float)value;
    return ok;
}

static bool read_settings(Timetable *timetable, const Site *site, Error *error)
{
    const cJSON *section = json_member(site->document, "transit");
    Doors *doors = &timetable->doors;
    *doors = (Doors){.capacity = 80, .opening_s = 3, .boarding_s = 3, .alighting_s = 1};
    timetable->off_route_m = 150;
    bool ok = !section ||
              (json_check_keys(
                   section,
                   JSON_KEYS("capacity", "usual_load", "boarding_s", "alighting_s", "off_route_m"),
                   error) &&
               read_setting(section, "capacity", 1, 5000, &doors->capacity, error) &&
               read_setting(section, "boarding_s", 0.1, 60, &doors->boarding_s, error) &&
               read_setting(section, "alighting_s", 0, 60, &doors->alighting_s, error) &&
               json_get_number(section, "off_route_m", 10, 5000, &timetable->off_route_m, error));
    timetable->usual_load = USUAL_LOAD_SHARE * doors->capacity;
    return (ok && read_setting(section, "usual_load", 0.1, doors->capacity, &timetable->usual_load,
                               error)) ||
           error_prefix(error, "transit");
}

uint32_t timetable_find_link(const Timetable *timetable, uint32_t from, uint32_t to)
{
    ARRAY_EACH (link, &timetable->stop_links[from])
        if (timetable->links.items[*link].to == to)
            return *link;
    return SITE_NONE;
}

static uint32_t course_of(const GtfsPattern *pattern)
{
    return 2 * pattern->route + pattern->direction;
}

static void add_links(Timetable *timetable, const GtfsPattern *pattern, Indices *links)
{
    for (size_t i = 0; i + 1 < pattern->stops.count; i++) {
        uint32_t from = pattern->stops.items[i], to = pattern->stops.items[i + 1];
        uint32_t link = timetable_find_link(timetable, from, to);
        if (link == SITE_NONE) {
            link = (uint32_t)timetable->links.count;
            float length_m = (float)(pattern->along_m[i + 1] - pattern->along_m[i]);
            double ride_links = fmax(RIDE_SHARE * (double)(pattern->stops.count - 1), 1);
            ARRAY_PUSH(&timetable->links,
                       (Link){from, to, course_of(pattern), length_m, .least_s = INFINITY,
                              .boarders = timetable->usual_load / (float)ride_links});
            ARRAY_PUSH(&timetable->stop_links[from], link);
        }
        ARRAY_PUSH(links, link);
    }
}

/* A short dwell belongs to the link that follows it. */
static float timetabled_link_s(const Journey *journey, uint32_t stop)
{
    const GtfsCall *call = &journey->calls[stop];
    return call[1].arrival_s -
           (journey_holds_at(journey, stop) ? call->departure_s : call->arrival_s);
}

static void time_links(Timetable *timetable)
{
    g_autofree uint32_t *trips = g_new0(uint32_t, timetable->links.count);
    ARRAY_EACH (trip, &timetable->gtfs->trips) {
        if (!trip->run_count)
            continue;
        Journey journey = timetable_journey(timetable, (Departure){.run = trip->first_run});
        timetable->longest_trip_s = fmax(timetable->longest_trip_s, journey_end_s(&journey));
        double top_m_per_s = journey_top_speed_m_per_s(&journey);
        for (uint32_t i = 0; i < journey.last; i++) {
            Link *link = &timetable->links.items[journey.links[i]];
            link->timetable_s += (timetabled_link_s(&journey, i) - link->timetable_s) /
                                 (float)++trips[journey.links[i]];
            link->least_s = fminf(link->least_s, 1 + link->length_m / (float)top_m_per_s);
        }
    }
    ARRAY_EACH (link, &timetable->links)
        link->timetable_s = fmaxf(link->timetable_s, link->least_s);
}

static float scale_of(const Timetable *timetable, const GtfsTrip *trip)
{
    Journey journey = timetable_journey(timetable, (Departure){.run = trip->first_run});
    float own_s = 1, mean_s = 1;
    for (uint32_t i = 0; i < journey.last; i++) {
        own_s += timetabled_link_s(&journey, i);
        mean_s += timetable->links.items[journey.links[i]].timetable_s;
    }
    return CLAMP(own_s / mean_s, 0.25F, 4);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct TimedRun *)a)->start_s, ((const struct TimedRun *)b)->start_s);
}

static void index_timetable(Timetable *timetable)
{
    const Gtfs *gtfs = timetable->gtfs;
    timetable->course_count = 2 * gtfs->routes.count;
    timetable->stop_links = g_new0(Indices, gtfs->stops.count);
    timetable->pattern_links = g_new0(Indices, gtfs->patterns.count);
    timetable->trip_scales = g_new0(float, gtfs->trips.count);
    for (size_t i = 0; i < gtfs->patterns.count; i++)
        add_links(timetable, &gtfs->patterns.items[i], &timetable->pattern_links[i]);
    time_links(timetable);
    for (size_t i = 0; i < gtfs->trips.count; i++)
        if (gtfs->trips.items[i].run_count)
            timetable->trip_scales[i] = scale_of(timetable, &gtfs->trips.items[i]);
    for (uint32_t run = 0; run < gtfs->runs.count; run++)
        ARRAY_PUSH(&timetable->runs_by_start,
                   (struct TimedRun){gtfs->runs.items[run].start_s, run});
    ARRAY_SORT(&timetable->runs_by_start, compare_starts);
}

static void add_links_of_stop(const Timetable *timetable, uint32_t stop, Indices *links)
{
    ARRAY_EACH (link, &timetable->stop_links[stop])
        ARRAY_PUSH(links, *link);
}

static void add_links_of_zone(const Timetable *timetable, const Site *site, const Zone *zone,
                              Indices *links)
{
    const Gtfs *gtfs = timetable->gtfs;
    ARRAY_EACH (place, &zone->places)
        add_links_of_stop(timetable, gtfs_find_stop(gtfs, site->places.items[*place].id), links);
}

static bool check_place(const Gtfs *gtfs, const Place *place, Error *error)
{
    uint32_t stop = gtfs_find_stop(gtfs, place->id);
    if (stop == SITE_NONE)
        return error_set(error, "the place \"%s\" is not a stop_id of the GTFS feed", place->id);
    return !gtfs->stops.items[stop].station ||
           error_set(error, "the place \"%s\" is a station or an entrance; list its platforms",
                     place->id);
}

static bool check_site(const Gtfs *gtfs, const Site *site, Error *error)
{
    ARRAY_EACH (place, &site->places)
        if (!check_place(gtfs, place, error))
            return false;
    ARRAY_EACH (zone, &site->zones)
        if (!zone->places.count)
            return error_set(error, "the zone \"%s\" must list its stops in \"places\"", zone->id);
    ARRAY_EACH (sensor, &site->sensors)
        if (sensor->kind != SENSOR_POSITION && sensor->place == SITE_NONE &&
            sensor->zone == SITE_NONE)
            return error_set(
                error,
                "the sensor \"%s\" must give positions, or count at a stop or in a zone of stops",
                sensor->id);
    return true;
}

static void index_site(Timetable *timetable, const Site *site)
{
    timetable->zone_links = g_new0(Indices, timetable->zone_count = site->zones.count);
    timetable->sensor_links = g_new0(Indices, timetable->sensor_count = site->sensors.count);
    for (size_t i = 0; i < site->zones.count; i++)
        add_links_of_zone(timetable, site, &site->zones.items[i], &timetable->zone_links[i]);
    for (size_t i = 0; i < site->sensors.count; i++) {
        Sensor sensor = site->sensors.items[i];
        Zone alone = {.places = {&sensor.place, sensor.place != SITE_NONE, 0}};
        add_links_of_zone(timetable, site,
                          sensor.zone == SITE_NONE ? &alone : &site->zones.items[sensor.zone],
                          &timetable->sensor_links[i]);
    }
}

static void standardise(float *draws)
{
    Moments moments = stats_moments(draws, NOISE_DRAWS);
    for (size_t i = 0; i < NOISE_DRAWS; i++)
        draws[i] = (float)((draws[i] - moments.mean) / sqrt(moments.variance));
    stats_sort(draws, NOISE_DRAWS);
}

static void tabulate_noise(Timetable *timetable)
{
    Random random = {0};
    for (size_t i = 0; i < NOISE_DRAWS; i++) {
        timetable->normal[i] = (float)random_normal(&random);
        timetable->skewed[i] = (float)random_gamma(&random, DELAY_SHAPE);
    }
    standardise(timetable->normal);
    standardise(timetable->skewed);
}

Timetable *timetable_create(const Site *site, Error *error)
{
    Timetable *timetable = g_atomic_rc_box_new0(Timetable);
    g_autoptr(Gtfs) gtfs = read_settings(timetable, site, error) ? gtfs_load(site, error) : NULL;
    if (!gtfs || !check_site(gtfs, site, error)) {
        g_atomic_rc_box_release(timetable);
        return NULL;
    }
    timetable->gtfs = g_steal_pointer(&gtfs);
    index_timetable(timetable);
    index_site(timetable, site);
    tabulate_noise(timetable);
    return timetable;
}

Timetable *timetable_ref(Timetable *timetable)
{
    return g_atomic_rc_box_acquire(timetable);
}

static void timetable_clear(void *data)
{
    Timetable *timetable = data;
    indices_free_lists(timetable->pattern_links, timetable->gtfs->patterns.count);
    indices_free_lists(timetable->stop_links, timetable->gtfs->stops.count);
    indices_free_lists(timetable->zone_links, timetable->zone_count);
    indices_free_lists(timetable->sensor_links, timetable->sensor_count);
    ARRAY_CLEAR(&timetable->links);
    ARRAY_CLEAR(&timetable->runs_by_start);
    g_free(timetable->trip_scales);
    gtfs_free(timetable->gtfs);
}

void timetable_unref(Timetable *timetable)
{
    g_atomic_rc_box_release_full(timetable, timetable_clear);
}

int32_t timetable_first_day(const Timetable *timetable, double time_s)
{
    double latest_start_s = ARRAY_LAST(&timetable->runs_by_start).start_s;
    return time_to_local(timetable->gtfs->zone, time_s - latest_start_s - HOUR_S).day;
}

static size_t first_run_after(const Timetable *timetable, double start_s)
{
    size_t low = 0, high = timetable->runs_by_start.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (timetable->runs_by_start.items[middle].start_s <= start_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void timetable_departures(const Timetable *timetable, double from_s, double to_s,
                          Departures *departures)
{
    departures->count = 0;
    for (int32_t day = timetable_first_day(timetable, from_s);; day++) {
        double origin_s = gtfs_day_origin_s(timetable->gtfs, day);
        if (origin_s > to_s)
            return;
        size_t end = first_run_after(timetable, to_s - origin_s);
        for (size_t i = first_run_after(timetable, from_s - origin_s); i < end; i++) {
            struct TimedRun each = timetable->runs_by_start.items[i];
            if (gtfs_trip_runs_on(timetable->gtfs, timetable_trip(timetable, each.run), day))
                ARRAY_PUSH(departures, (Departure){each.run, day, origin_s + each.start_s});
        }
    }
}

Journey timetable_journey(const Timetable *timetable, Departure departure)
{
    const GtfsTrip *trip = timetable_trip(timetable, departure.run);
    const GtfsPattern *pattern = &timetable->gtfs->patterns.items[trip->pattern];
    g_assert(timetable->pattern_links[trip->pattern].items);
    return (Journey){.trip = trip,
                     .pattern = pattern,
                     .calls = trip->calls,
                     .stops_m = pattern->along_m,
                     .links = timetable->pattern_links[trip->pattern].items,
                     .last = (uint32_t)pattern->stops.count - 1,
                     .course = course_of(pattern),
                     .scale = timetable->trip_scales[trip - timetable->gtfs->trips.items],
                     .start_s = departure.start_s};
}

double journey_timetable_m(const Journey *journey, double time_s)
{
    double since_s = time_s - journey->start_s;
    uint32_t i = 0;
    while (i + 1 < journey->last && journey->calls[i + 1].arrival_s <= since_s)
        i++;
    const GtfsCall *call = &journey->calls[i];
    double share = (since_s - call->departure_s) / fmaxf(call[1].arrival_s - call->departure_s, 1);
    return journey->stops_m[i] +
           CLAMP(share, 0, 1) * (journey->stops_m[i + 1] - journey->stops_m[i]);
}
