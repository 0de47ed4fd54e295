/* Who is being tracked, and what the position sensors have shown of themselves and of demand. */
#pragma once

#include "base/archive.h"
#include "sim/concourse/plan.h"

typedef struct {
    char *id;
    uint32_t sensor; /* of its newest fix; SITE_NONE before the first */
    double fixed_s;  /* when that was taken */
    double heard_s;  /* and when it came */
    double missed;   /* fixes that were due since, and have been held against it */
    bool enrolled;   /* its plans are known, and it is never forgotten */
    bool lost;       /* no member has it on the floor, and its sensor agrees */
} Track;

typedef struct {
    double heard_s;     /* when a fix last came; NAN before the first */
    double listening_s; /* when the first did, since the twin last started afresh */
    double due, missed; /* fixes of tracks that came back, recent ones counting most */
} Tracker;

/* New tracks at one gate. */
typedef struct {
    double seen, expected; /* recent ones counting most */
    double fresh;          /* since they were last shown to the filter */
} Entries;

typedef struct {
    const Plan *plan;
    ARRAY(Track) tracks; /* in the order of the bundles' slots */
    GHashTable *indices; /* private */
    Tracker *trackers;   /* [sensor] */
    Entries *entries;    /* [gate] */
    double entries_s;    /* up to which they are counted */
    double fresh_since_s;
} Roster;

Roster roster_create(const Plan *plan);
Roster roster_copy(const Roster *roster);
void roster_clear(Roster *roster);
void roster_transfer(Roster *roster, Archive *archive);

/* SITE_NONE for an unknown id. */
uint32_t roster_find(const Roster *roster, const char *id);
uint32_t roster_add(Roster *roster, const char *id);
/* The last track takes its index. */
void roster_remove(Roster *roster, uint32_t track);

/* As if no sensor had been heard yet. What was learnt of them is kept. */
void roster_start_afresh(Roster *roster);

/* Silence is judged by when fixes come, not when they were taken. Call this first. */
void roster_hear(Roster *roster, uint32_t sensor, double time_s);
void roster_note_fix(Roster *roster, uint32_t index, uint32_t sensor, double taken_s);

/* Notes a first fix. False if the sensor is newly heard, so they were probably about already. */
bool roster_note_entry(Roster *roster, uint32_t sensor, Point at);

/* The chance that the sensor has no fix, in one interval, of someone who is there. */
double roster_miss_chance(const Roster *roster, uint32_t sensor);

/* Scales each gate's usual arrivals by how many new tracks there have been lately. */
void roster_scale_arrivals(const Roster *roster, float *per_s);
