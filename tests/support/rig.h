/*
 * The way from a message to the twin, on a clock that the test moves: decoder, a journal that
 * drops repeated keys, feed, and a twin if one is asked for. Payloads are written with ' for ".
 */
#pragma once

#include "feed/decoder.h"
#include "feed/feed.h"
#include "tests/support/support.h"
#include "twin/twin.h"

#define RIG_START_S 1777622400.0 /* 2026-05-01T08:00:00Z */

typedef struct {
    Site *site;
    Decoder *decoder;
    Feed *feed;
    Twin *twin; /* may be NULL */
    double now_s;
    bool retained; /* of the messages that are sent next */
    GHashTable *keys;
    Observations told; /* all that the twin was given, in that order */
    Findings findings;
    size_t too_late;
} Rig;

/*
 * A site in Berlin: gates "a" and "b" either side of a "hall", all in the zone "inside". `more` is
 * further keys of the site file, of which "sensors" is one.
 */
Rig *rig_create(const char *more);
/* With one sensor, "s", of the given kind: flow (in at gate a), occupancy or position. */
Rig *rig_with_source(const char *kind, const char *source);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

void rig_add_twin(Rig *rig, uint64_t seed);

/* Each is followed by a step. */
void rig_send(Rig *rig, const char *topic, const char *format, ...) G_GNUC_PRINTF(3, 4);
void rig_send_bytes(Rig *rig, const char *topic, const void *bytes, size_t size);
bool rig_post(Rig *rig, const char *body, Error *error);

/* Moves the clock on, stepping at least every step_s. */
void rig_wait(Rig *rig, double duration_s);

/* Saves the feed, and goes on with a new decoder and with a new feed that loaded it. */
void rig_restart(Rig *rig);

/* The sum of a sensor's counts, with corrections applied. */
double rig_people(const Rig *rig, const char *sensor);
size_t rig_count_findings(const Rig *rig, FindingKind kind);
const Observation *rig_last(const Rig *rig);
EstimateRow rig_occupancy(const Rig *rig);
