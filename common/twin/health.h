/*
 * How far each sensor can be trusted, judged by its readings against the ensemble's predictions,
 * and from that, what evidence each zone's estimate rests on.
 */
#pragma once

#include "base/archive.h"
#include "base/blocks.h"
#include "feed/observation.h"

typedef enum {
    SENSOR_OK,
    SENSOR_SILENT,
    SENSOR_STUCK,
    SENSOR_WILD,
    SENSOR_OUT_OF_SERVICE,
} SensorState;

typedef struct {
    SensorState state;
    double trust;       /* 0 to 1: the weight that its readings get */
    double last_time_s; /* of its newest reading; NAN if there was none */
    double last_value;
    uint64_t readings;
    uint64_t rejected; /* readings set aside as stuck or wild */
} SensorHealth;

typedef enum {
    EVIDENCE_MEASURED, /* a working sensor sees who is there, or counts every way in and out */
    EVIDENCE_INFERRED, /* from working sensors elsewhere */
    EVIDENCE_STALE,    /* no sensor that bears on it is working */
} EvidenceKind;

typedef struct {
    EvidenceKind kind;
    double age_s; /* NAN if there has been none */
} Evidence;

typedef struct Health Health;

/* Without a fitted model, a sensor that has only ever disagreed with it may well be right. */
Health *health_create(const Site *site, bool fitted);
Health *health_copy(const Health *health);
void health_free(Health *health);
void health_transfer(Health *health, Archive *archive);

/* Moves its clock on, and notes who was heard from. */
void health_hear(Health *health, double time_s, const Observation *observations, size_t count);

/*
 * Judges the readings of counting sensors, just heard. It raises the variance of those that it
 * doubts, and lists those that are surprising and yet to be believed.
 */
void health_screen(Health *health, Blocks *blocks, Indices *believed_surprises);

/* Readings of a sensor that staff have taken out of service are not used. */
void health_set_in_service(Health *health, uint32_t sensor, bool in_service);

SensorHealth health_of_sensor(const Health *health, uint32_t sensor);
/* `zone` may be SITE_NONE, for the whole site. */
Evidence health_of_zone(const Health *health, uint32_t zone);

const char *sensor_state_name(SensorState state);
const char *evidence_kind_name(EvidenceKind kind);
