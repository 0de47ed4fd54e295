/* What the console draws under a site: the site file's `map`, which docs/console.md describes. */
#pragma once

#include "base/json.h"

typedef struct {
    char *tile_origin; /* such as https://tiles.example.org; NULL without tiles */
    char *image_path;  /* NULL without a floor image */
    const char *image_type;
} Backdrop;

/* The image itself is not opened. Clear `backdrop` even after a failure. */
bool backdrop_read(Backdrop *backdrop, const cJSON *site, const char *folder, Error *error);
void backdrop_clear(Backdrop *backdrop);
