/* Makes a venue from a map; docs/maps.md says what each importer takes from it. */
#pragma once

#include "site/site.h"

typedef struct {
    const char *area;     /* OpenStreetMap: the name of the venue; NULL picks one */
    bool metres;          /* GeoJSON: coordinates are x and y */
    const char *id;       /* NULL: from the venue's name */
    const char *timezone; /* may be NULL */
    const Site *base;     /* gives all but places, paths, links and zones; may be NULL */
    void (*note)(const char *finding); /* told of all that is left out or assumed */
} ImportOptions;

/* The site's `document` is its site file. */
Site *import_osm(const char *path, const ImportOptions *options, Error *error);
Site *import_geojson(const char *path, const ImportOptions *options, Error *error);
