/* A site's zones and the whole site alike: in each of these, `zone` may be SITE_NONE. */
#pragma once

#include "sim/estimate.h"
#include "site/site.h"

/* For the whole site, one with the id `site`, and the floor as its polygon. */
Zone zone_at(const Site *site, uint32_t zone);

/* Takes `site` too. */
bool zone_find(const Site *site, const char *id, uint32_t *zone, Error *error);

/* For loops that take the whole site first: 0 gives SITE_NONE, 1 the first zone, and so on. */
static inline uint32_t zone_in_turn(size_t turn)
{
    return turn == 0 ? SITE_NONE : (uint32_t)(turn - 1);
}

static inline size_t zone_turn(uint32_t zone)
{
    return zone == SITE_NONE ? 0 : 1 + (size_t)zone;
}

static inline const EstimateRow *zone_occupancy(const Estimate *estimate, uint32_t zone)
{
    return &estimate->rows.items[zone_turn(zone)];
}

/*
 * The ground that people can stand on: as the model has measured it, if `estimate` (which may be
 * NULL) says; otherwise the zone's polygon, or those of all its places. NAN if it has none.
 */
double zone_area_m2(const Site *site, uint32_t zone, const Estimate *estimate);
