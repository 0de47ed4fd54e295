/*
 * All that the twin has to say at one moment. It never changes and is counted, so that any thread
 * can answer from it and no query waits for a step.
 */
#pragma once

#include "daemon/figures.h"
#include "daemon/forecast.h"
#include "daemon/picture.h"
#include "twin/situation.h"

typedef struct {
    Setup *setup;
    /*
     * Of the site and its zones, with tracks if they are people's and the site shows them. It is
     * empty, and its time is NAN, until the first reading has set a data clock.
     */
    Estimate estimate;
    /* It was run on ahead of the readings, and will be replaced if a backlog comes. */
    bool provisional;
    bool informed;         /* the twin has had a reading, and is more than its first guess */
    Figures *figures;      /* the site's, then each zone's; NULL without an estimate */
    Evidence *evidence;    /* by zone, and last for the whole site */
    SensorReport *sensors; /* by sensor */
    Picture *picture;
    bool picture_is_old; /* it is an earlier bulletin's */
    Forecasts forecasts;
    char *scores_json;  /* see scorecard_print */
    GBytes *state_json; /* the body of GET /v1/state, with a NUL after its end */
    GBytes *geojson;
    cJSON *changes; /* see scenario_list_applied */
} Bulletin;

typedef struct {
    const Setup *setup;
    const Twin *twin;
    const Feed *feed;
    bool provisional, informed;
    const Forecasts *forecasts;
    const char *scores_json;
    const Bulletin *previous; /* may be NULL */
} BulletinSources;

Bulletin *bulletin_create(BulletinSources sources);
Bulletin *bulletin_ref(const Bulletin *bulletin);
void bulletin_unref(Bulletin *bulletin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bulletin, bulletin_unref)

/* `bulletin` may be NULL. */
bool bulletin_has_estimate(const Bulletin *bulletin);

/* One flat object. It needs an estimate. `zone` may be SITE_NONE, for the whole site. */
cJSON *bulletin_zone_json(const Bulletin *bulletin, uint32_t zone);
