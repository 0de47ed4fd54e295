/* Where a site's sensors are. */
#pragma once

#include "site/site.h"

/* A place at or next to the sensor; SITE_NONE for one that sees the whole site or a bare polygon.
 */
static inline uint32_t site_place_of_sensor(const Site *site, const Sensor *sensor)
{
    if (sensor->kind == SENSOR_FLOW)
        return sensor->to == SITE_OUTSIDE ? sensor->from : sensor->to;
    if (sensor->zone != SITE_NONE && site->zones.items[sensor->zone].places.count)
        return site->zones.items[sensor->zone].places.items[0];
    return sensor->place;
}
