/*
 * All that the twin has to say at one moment. It never changes and is counted, so that any thread
 * can answer from it and no query waits for a step.
 */
#pragma once

#include "daemon/forecast.h"
#include "feed/feed.h"

typedef struct {
    SensorHealth health;
    FeedStatus feed;
} SensorReport;

typedef struct {
    Setup *setup;
    /*
     * With every detail, except people's tracks unless the site shows them. It is empty, and its
     * time is NAN, until the first reading has set a data clock.
     */
    Estimate estimate;
    /* It was run on ahead of the readings, and will be replaced if a backlog comes. */
    bool provisional;
    Evidence *evidence;    /* by zone, and last for the whole site */
    SensorReport *sensors; /* by sensor */
    Sketch sketch;
    Forecasts forecasts;
    char *scores_json;  /* see scorecard_print */
    GBytes *state_json; /* the body of GET /v1/state, with a NUL after its end */
} Bulletin;

typedef struct {
    const Setup *setup;
    const Twin *twin;
    const Feed *feed;
    bool provisional;
    const Forecasts *forecasts;
    const char *scores_json;
} BulletinSources;

Bulletin *bulletin_create(BulletinSources sources);
Bulletin *bulletin_ref(const Bulletin *bulletin);
void bulletin_unref(Bulletin *bulletin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bulletin, bulletin_unref)

/* `bulletin` may be NULL. */
bool bulletin_has_estimate(const Bulletin *bulletin);

/* These need an estimate. `zone` may be SITE_NONE, for the whole site. */
const EstimateRow *bulletin_occupancy(const Bulletin *bulletin, uint32_t zone);
/* One flat object. */
cJSON *bulletin_zone_json(const Bulletin *bulletin, uint32_t zone);

/* Adds an RFC 3339 time, or null for NAN. */
void json_add_time(cJSON *object, const char *key, double time_s);
