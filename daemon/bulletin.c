#include "daemon/bulletin.h"

#include <math.h>
#include <string.h>

enum { SKETCH_AGENTS = 2000 };

void json_add_time(cJSON *object, const char *key, double time_s)
{
    if (isnan(time_s))
        cJSON_AddNullToObject(object, key);
    else
        cJSON_AddStringToObject(object, key, time_format(time_s).text);
}

bool bulletin_has_estimate(const Bulletin *bulletin)
{
    return bulletin && bulletin->estimate.rows.count > bulletin->setup->site->zones.count;
}

const EstimateRow *bulletin_occupancy(const Bulletin *bulletin, uint32_t zone)
{
    return &bulletin->estimate.rows.items[zone == SITE_NONE ? 0 : 1 + zone];
}

static cJSON *add_occupancy(cJSON *object, const Bulletin *bulletin, uint32_t zone)
{
    const Site *site = bulletin->setup->site;
    Evidence evidence = bulletin->evidence[zone == SITE_NONE ? site->zones.count : zone];
    json_add_spread(object, bulletin_occupancy(bulletin, zone));
    json_add_rounded(object, "capacity",
                     zone == SITE_NONE ? site->capacity : site->zones.items[zone].capacity);
    cJSON_AddStringToObject(object, "evidence", evidence_kind_name(evidence.kind));
    json_add_rounded(object, "evidence_age_s", evidence.age_s);
    return object;
}

cJSON *bulletin_zone_json(const Bulletin *bulletin, uint32_t zone)
{
    const Site *site = bulletin->setup->site;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", zone == SITE_NONE ? "site" : site->zones.items[zone].id);
    cJSON_AddStringToObject(json, "name",
                            zone == SITE_NONE ? site->name : site->zones.items[zone].name);
    return add_occupancy(json, bulletin, zone);
}

static GBytes *print_state(const Bulletin *bulletin)
{
    const Site *site = bulletin->setup->site;
    bool estimated = bulletin_has_estimate(bulletin);
    g_autoptr(cJSON) state = cJSON_CreateObject();
    cJSON_AddStringToObject(state, "site", site->id);
    cJSON_AddStringToObject(state, "name", site->name);
    json_add_time(state, "time", bulletin->estimate.time_s);
    cJSON_AddBoolToObject(state, "provisional", bulletin->provisional);
    cJSON_AddItemToObject(state, "occupancy",
                          estimated ? add_occupancy(cJSON_CreateObject(), bulletin, SITE_NONE)
                                    : cJSON_CreateNull());
    cJSON *zones = cJSON_AddArrayToObject(state, "zones");
    for (uint32_t zone = 0; estimated && zone < site->zones.count; zone++)
        cJSON_AddItemToArray(zones, bulletin_zone_json(bulletin, zone));
    cJSON *forecasts = cJSON_AddArrayToObject(state, "forecasts");
    ARRAY_EACH (forecast, &bulletin->forecasts)
        cJSON_AddItemToArray(forecasts, cJSON_CreateRaw((*forecast)->brief_json));
    char *text = cJSON_PrintUnformatted(state);
    return g_bytes_new_take(text, strlen(text));
}

static void gather_health(Bulletin *bulletin, const Health *health, const Feed *feed)
{
    const Site *site = bulletin->setup->site;
    bulletin->evidence = g_new(Evidence, site->zones.count + 1);
    for (uint32_t zone = 0; zone < site->zones.count; zone++)
        bulletin->evidence[zone] = health_of_zone(health, zone);
    bulletin->evidence[site->zones.count] = health_of_zone(health, SITE_NONE);
    bulletin->sensors = g_new(SensorReport, site->sensors.count);
    for (uint32_t sensor = 0; sensor < site->sensors.count; sensor++)
        bulletin->sensors[sensor] =
            (SensorReport){health_of_sensor(health, sensor), feed_status(feed, sensor)};
}

Bulletin *bulletin_create(BulletinSources sources)
{
    Bulletin *bulletin = g_atomic_rc_box_new0(Bulletin);
    bulletin->setup = setup_ref(sources.setup);
    bulletin->provisional = sources.provisional;
    twin_estimate(sources.twin,
                  DETAIL_READINGS | DETAIL_INNER |
                      (sources.setup->shows_tracks ? DETAIL_TRACKS : 0),
                  &bulletin->estimate);
    gather_health(bulletin, twin_health(sources.twin), sources.feed);
    const Sim *sim = twin_sim(sources.twin);
    if (sim->kind->sketch && bulletin_has_estimate(bulletin))
        sim->kind->sketch(sim, SKETCH_AGENTS, &bulletin->sketch);
    ARRAY_EACH (forecast, sources.forecasts)
        ARRAY_PUSH(&bulletin->forecasts, forecast_ref(*forecast));
    bulletin->scores_json = g_strdup(sources.scores_json);
    bulletin->state_json = print_state(bulletin);
    return bulletin;
}

Bulletin *bulletin_ref(const Bulletin *bulletin)
{
    return g_atomic_rc_box_acquire((Bulletin *)bulletin);
}

static void bulletin_clear(void *box)
{
    Bulletin *bulletin = box;
    g_bytes_unref(bulletin->state_json);
    g_free(bulletin->scores_json);
    forecasts_clear(&bulletin->forecasts);
    ARRAY_CLEAR(&bulletin->sketch);
    g_free(bulletin->sensors);
    g_free(bulletin->evidence);
    estimate_clear(&bulletin->estimate);
    setup_unref(bulletin->setup);
}

void bulletin_unref(Bulletin *bulletin)
{
    if (bulletin)
        g_atomic_rc_box_release_full(bulletin, bulletin_clear);
}
