/* The `concourse` section of a site file: how people move. docs/concourse.md lists its keys. */
#pragma once

#include "base/random.h"
#include "site/site.h"

/* Top speeds are normal, and above the least speed. */
typedef struct {
    double mean_m_per_s, spread_m_per_s;
} Speeds;

typedef struct {
    bool stationsim; /* straight for the goal, with "ahead" meaning east, as published */
    Speeds speeds;
    bool speeds_stated; /* by the site, which then overrules the model file */
    double least_speed_m_per_s;
    double speed_steps; /* how many slowings lie between the mean speed and the least */
    double separation_m, sidestep_m;
    double max_tracks, max_people;
    const cJSON *entrances, *exits; /* lists of gates; NULL means all */
} WalkingRules;

bool walking_rules_read(const Site *site, WalkingRules *rules, Error *error);

float walking_rules_draw_speed(const WalkingRules *rules, Random *random);
