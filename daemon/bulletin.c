#include "daemon/bulletin.h"

#include "sim/transit/publish.h"
#include "site/geojson.h"
#include "twin/scenario.h"

bool bulletin_has_estimate(const Bulletin *bulletin)
{
    return bulletin && bulletin->estimate.rows.count > bulletin->setup->site->zones.count;
}

cJSON *bulletin_zone_json(const Bulletin *bulletin, uint32_t zone)
{
    return figures_zone_json(bulletin->setup->site, zone, &bulletin->figures[zone_turn(zone)]);
}

static GBytes *print_state(const Bulletin *bulletin)
{
    g_autoptr(cJSON) state = figures_state_json(bulletin->setup->site, bulletin->estimate.time_s,
                                                bulletin->provisional, bulletin->figures);
    cJSON *forecasts = cJSON_GetObjectItemCaseSensitive(state, "forecasts");
    ARRAY_EACH (forecast, &bulletin->forecasts)
        cJSON_AddItemToArray(forecasts, cJSON_CreateRaw((*forecast)->brief_json));
    return json_to_bytes(state);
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

static void gather_figures(Bulletin *bulletin, const Bulletin *previous)
{
    const Site *site = bulletin->setup->site;
    const Estimate *estimate = &bulletin->estimate;
    bulletin->figures = g_new(Figures, site->zones.count + 1);
    for (size_t turn = 0; turn <= site->zones.count; turn++) {
        uint32_t zone = zone_in_turn(turn);
        const EstimateRow *row = zone_occupancy(estimate, zone);
        Trend trend = bulletin_has_estimate(previous) ? previous->figures[turn].trend : (Trend){0};
        bulletin->figures[turn] = (Figures){row->mean,
                                            estimate_p05(row),
                                            estimate_p50(row),
                                            estimate_p95(row),
                                            bulletin->evidence[MIN(zone, site->zones.count)],
                                            trend_follow(trend, estimate->time_s, row->mean),
                                            zone_area_m2(site, zone, estimate)};
    }
}

static GBytes *print_geojson(const Sim *sim)
{
    g_autoptr(cJSON) collection = site_to_geojson(sim->site);
    g_autoptr(cJSON) network = sim_is_transit(sim) ? transit_network_geojson(sim) : NULL;
    cJSON *features = cJSON_GetObjectItemCaseSensitive(collection, "features"), *feature = NULL;
    cJSON_ArrayForEach (feature, json_member(network, "features")) {
        cJSON *properties = cJSON_GetObjectItemCaseSensitive(feature, "properties");
        cJSON_AddItemToObject(properties, "role",
                              cJSON_DetachItemFromObjectCaseSensitive(properties, "kind"));
        cJSON_AddItemReferenceToArray(features, feature);
    }
    if (network)
        cJSON_DeleteItemFromObjectCaseSensitive(collection, "units");
    return json_to_bytes(collection);
}

Bulletin *bulletin_create(BulletinSources sources)
{
    const Setup *setup = sources.setup;
    const Sim *sim = twin_sim(sources.twin);
    const Bulletin *previous =
        sources.previous && sources.previous->setup == setup ? sources.previous : NULL;
    Bulletin *bulletin = g_atomic_rc_box_new0(Bulletin);
    bulletin->setup = setup_ref(setup);
    bulletin->provisional = sources.provisional;
    bulletin->informed = sources.informed;
    twin_estimate(sources.twin, setup->tracks_people && setup->shows_tracks ? DETAIL_TRACKS : 0,
                  &bulletin->estimate);
    bulletin->picture_is_old = previous && !picture_is_due(previous->picture, sources.twin);
    bulletin->picture =
        bulletin->picture_is_old ? picture_ref(previous->picture) : picture_take(sources.twin);
    gather_health(bulletin, twin_health(sources.twin), sources.feed);
    if (bulletin_has_estimate(bulletin))
        gather_figures(bulletin, previous);
    bulletin->changes = scenario_list_applied(sources.twin);
    bulletin->geojson = previous ? g_bytes_ref(previous->geojson) : print_geojson(sim);
    forecasts_add_fresh(&bulletin->forecasts, sources.forecasts, bulletin->estimate.time_s,
                        setup->site->step_s);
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
    g_bytes_unref(bulletin->geojson);
    cJSON_Delete(bulletin->changes);
    g_free(bulletin->figures);
    g_free(bulletin->scores_json);
    forecasts_clear(&bulletin->forecasts);
    picture_unref(bulletin->picture);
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
