/* A site as GeoJSON (RFC 7946); docs/maps.md lists the features and their properties. */
#pragma once

#include "site/site.h"

/*
 * A FeatureCollection. A site in `x` and `y` keeps its metres, and says so with "units": "m".
 * It tells nothing of sensors' sources, so it is fit to be served.
 */
cJSON *site_to_geojson(const Site *site);

/* [lon, lat] to a centimetre, or [x, y] where `projection` is NULL. */
cJSON *geojson_position(const Projection *projection, Point point);
cJSON *geojson_positions(const Projection *projection, const Shape *shape);
