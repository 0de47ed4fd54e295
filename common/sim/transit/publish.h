/*
 * A transit twin as riders' apps and maps take it; docs/transit.md describes the formats. These
 * read the twin and change nothing, so call them wherever twin_estimate may be called.
 */
#pragma once

#include "sim/sim.h"

bool sim_is_transit(const Sim *sim);

/* GeoJSON: a LineString for each way that a route takes, and a Point for each stop. It never
 * changes. */
cJSON *transit_network_geojson(const Sim *sim);

typedef struct {
    cJSON *vehicles;      /* {"time": ..., "vehicles": [...]} */
    GBytes *trip_updates; /* a GTFS-Realtime FeedMessage */
} TransitNews;

/* Both come from one forecast. The twin must have been stepped. */
TransitNews transit_news(const Sim *sim);
void transit_news_clear(TransitNews *news);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TransitNews, transit_news_clear)
