#include "twin/health.h"

#include <math.h>

#include "base/stats.h"
#include "twin/coverage.h"

/* A reading's surprise is its miss, in standard deviations of what the ensemble predicted. */
#define ORDINARY_SURPRISE 3.5 /* beyond it, a reading pulls less the further out it is */
#define WILD_SURPRISE 7.0     /* beyond it, a reading that nothing bears out is set aside */
#define WITNESS_FACTOR 5.0    /* a witness vouches for surprises up to this many times its own */
#define WITNESS_INTERVALS 3.0 /* and does so for this long */

/* Until a sensor and the model have agreed this often, it is the model that is in doubt. */
#define PROVING_READINGS 10

#define WILDNESS_READINGS 8.0 /* wildness is the share of wild ones among about this many */
#define WILD_ABOVE 0.3
#define RECOVERED_BELOW 0.1

#define STUCK_EVIDENCE 15.0 /* log odds against a working sensor repeating itself so */
#define FROZEN_REPEATS 60   /* this many equal, large readings are no coincidence either */
#define FROZEN_LEAST_VALUE 10.0

/* Batches of a quarter of an hour are normal. */
#define SILENT_AFTER_S (20.0 * MINUTE_S)
#define SILENT_AFTER_INTERVALS 3.0

/* A lone sensor is believed up to what a wide door passes, or a hall holds, or it has seen. */
#define PLAUSIBLE_PER_S 3.0
#define PLAUSIBLE_LEVEL 300.0
#define PLAUSIBLE_PEAKS 5.0

typedef struct {
    SensorHealth shown;
    uint64_t in_service; /* wide, so that a snapshot holds no padding */
    double usual_wait_s; /* between deliveries, so that a prompt sensor is missed sooner */
    double heard_s;
    double peak;     /* the largest reading that was believed */
    double wildness; /* 0 to 1 */
    double repeats_since_s, repeat_evidence;
    uint64_t repeats;
    uint64_t agreements;          /* readings that were no surprise */
    double surprise, surprised_s; /* its newest one that could bear witness */
} Record;

/* The two strongest of something, from different spots, so that each has one that is not its own.
 */
typedef struct {
    double strength[2];
    uint32_t first_spot;
} Witnesses;

struct Health {
    const Site *site;
    Coverage *coverage;
    double started_s, time_s;
    Witnesses busy; /* by when they last saw anyone */
    Record *records;
};

static void witnesses_add(Witnesses *witnesses, uint32_t spot, double strength)
{
    if (spot != witnesses->first_spot)
        witnesses->strength[1] =
            fmax(witnesses->strength[1], fmin(strength, witnesses->strength[0]));
    if (strength > witnesses->strength[0]) {
        witnesses->strength[0] = strength;
        witnesses->first_spot = spot;
    }
}

static double witnesses_other_than(const Witnesses *witnesses, uint32_t spot)
{
    return witnesses->strength[spot == witnesses->first_spot];
}

Health *health_create(const Site *site)
{
    Health *health = g_new(Health, 1);
    *health = (Health){.site = site,
                       .coverage = coverage_create(site),
                       .started_s = NAN,
                       .time_s = NAN,
                       .records = g_new0(Record, site->sensors.count)};
    for (size_t s = 0; s < site->sensors.count; s++) {
        Record *record = &health->records[s];
        record->shown.last_time_s = record->shown.last_value = record->heard_s = NAN;
        record->shown.trust = 1;
        record->in_service = true;
        record->usual_wait_s = SILENT_AFTER_S / SILENT_AFTER_INTERVALS;
    }
    return health;
}

Health *health_copy(const Health *health)
{
    Health *copy = g_memdup2(health, sizeof *health);
    copy->coverage = coverage_ref(health->coverage);
    copy->records = g_memdup2(health->records, health->site->sensors.count * sizeof(Record));
    return copy;
}

void health_free(Health *health)
{
    coverage_unref(health->coverage);
    g_free(health->records);
    g_free(health);
}

void health_transfer(Health *health, Archive *archive)
{
    archive_expect(archive, health->site->sensors.count);
    ARCHIVE_VALUE(archive, health->started_s);
    ARCHIVE_VALUE(archive, health->time_s);
    ARCHIVE_VALUE(archive, health->busy);
    archive_bytes(archive, health->records, health->site->sensors.count * sizeof(Record));
}

static void hear_value(Health *health, const Observation *observation)
{
    Record *record = &health->records[observation->sensor];
    if (observation->value == record->shown.last_value) {
        record->repeats++;
    } else {
        record->repeats = 0;
        record->repeat_evidence = 0;
        record->repeats_since_s = observation->time_s;
    }
    record->shown.last_value = observation->value;
    if (observation->value > 0 && record->shown.state == SENSOR_OK)
        witnesses_add(&health->busy, health->coverage->sensors[observation->sensor].spot,
                      observation->time_s);
}

void health_hear(Health *health, double time_s, const Observation *observations, size_t count)
{
    health->time_s = time_s;
    if (isnan(health->started_s))
        health->started_s = time_s;
    for (const Observation *heard = observations; heard < observations + count; heard++) {
        if (heard->sensor == SITE_NONE)
            continue;
        Record *record = &health->records[heard->sensor];
        /* It rises at once and falls slowly, as a sensor that batches will batch again. */
        double wait_s = fmin(time_s - record->heard_s, SILENT_AFTER_S);
        if (time_s > record->heard_s)
            record->usual_wait_s = fmax(wait_s, 0.8 * record->usual_wait_s);
        record->heard_s = time_s;
        record->shown.readings++;
        if (heard->time_s < record->shown.last_time_s)
            continue;
        record->shown.last_time_s = heard->time_s;
        if (!heard->track)
            hear_value(health, heard);
    }
}

typedef struct {
    double miss, spread_variance, surprise;
} Miss;

static Miss measure(const Blocks *blocks, const BlockReading *reading)
{
    Moments predicted = stats_moments(blocks_row(blocks, reading->row), blocks->members);
    double miss = reading->value - predicted.mean;
    double variance = predicted.variance + reading->variance + reading->unit * fabs(miss);
    return (Miss){miss, predicted.variance, fabs(miss) / sqrt(variance)};
}

static bool is_count(const Health *health, const BlockReading *reading)
{
    return reading->sensor != SITE_NONE &&
           health->site->sensors.items[reading->sensor].kind != SENSOR_POSITION;
}

/* Whether any sensor elsewhere has seen people since this one began to repeat itself. */
static bool others_are_busy(const Health *health, uint32_t sensor)
{
    return witnesses_other_than(&health->busy, health->coverage->sensors[sensor].spot) >=
           fmax(health->records[sensor].repeats_since_s,
                health->time_s -
                    WITNESS_INTERVALS * health->site->sensors.items[sensor].interval_s);
}

static bool is_stuck(Health *health, uint32_t sensor, Miss miss)
{
    Record *record = &health->records[sensor];
    double evidence = (miss.surprise * miss.surprise - 1) / 2;
    record->repeat_evidence = fmax(record->repeat_evidence + fmin(evidence, STUCK_EVIDENCE / 3), 0);
    if (record->repeats == 0)
        return false;
    if (record->shown.last_value == 0 && !others_are_busy(health, sensor))
        return false;
    bool frozen = record->repeats >= FROZEN_REPEATS &&
                  record->shown.last_value >= FROZEN_LEAST_VALUE &&
                  sensor_counts_passing(&health->site->sensors.items[sensor]);
    bool contradicted =
        record->repeat_evidence >= STUCK_EVIDENCE && others_are_busy(health, sensor);
    return frozen || contradicted || record->shown.state == SENSOR_STUCK;
}

static bool is_plausible(const Health *health, uint32_t s)
{
    const Sensor *sensor = &health->site->sensors.items[s];
    const Record *record = &health->records[s];
    double most =
        sensor_counts_passing(sensor) ? PLAUSIBLE_PER_S * sensor->interval_s : PLAUSIBLE_LEVEL;
    return record->shown.last_value <= fmax(most, PLAUSIBLE_PEAKS * record->peak);
}

/* The largest surprise at which this sensor is believed in full. */
static double believable_surprise(const Health *health, uint32_t sensor, const Witnesses *surprised)
{
    const SensorCoverage *coverage = &health->coverage->sensors[sensor];
    const Record *record = &health->records[sensor];
    bool unopposed = record->shown.last_value == 0
                         ? !others_are_busy(health, sensor)
                         : (!coverage->has_witnesses || record->agreements < PROVING_READINGS) &&
                               is_plausible(health, sensor);
    if (unopposed)
        return INFINITY;
    return fmax(ORDINARY_SURPRISE,
                WITNESS_FACTOR * witnesses_other_than(surprised, coverage->spot));
}

static void judge(Health *health, BlockReading *reading, Miss miss, double believable)
{
    Record *record = &health->records[reading->sensor];
    bool stuck = is_stuck(health, reading->sensor, miss);
    bool wild = !stuck && miss.surprise > fmax(believable, WILD_SURPRISE);
    if (record->shown.last_value != 0)
        record->wildness += (wild - record->wildness) / WILDNESS_READINGS;
    double wild_above = record->shown.state == SENSOR_WILD ? RECOVERED_BELOW : WILD_ABOVE;
    record->shown.state = stuck                           ? SENSOR_STUCK
                          : record->wildness > wild_above ? SENSOR_WILD
                                                          : SENSOR_OK;
    record->shown.trust = stuck                                ? 0
                          : record->shown.state == SENSOR_WILD ? pow(1 - record->wildness, 4)
                                                               : 1;
    record->shown.rejected += stuck || wild;
    record->agreements += miss.surprise <= ORDINARY_SURPRISE && record->shown.last_value > 0;

    if (stuck || wild) {
        reading->variance = INFINITY;
        return;
    }
    if (miss.surprise > believable)
        reading->variance =
            (reading->variance + miss.spread_variance) * pow(miss.surprise / believable, 2) -
            miss.spread_variance;
    else
        record->peak = fmax(record->peak, record->shown.last_value);
    if (record->shown.trust < 1)
        reading->variance = (reading->variance + miss.spread_variance) / record->shown.trust;
}

/* Who has lately been surprised. A zero bears no witness: it is what a dead sensor says. */
static Witnesses find_surprised(Health *health, const Blocks *blocks, Miss *misses)
{
    for (size_t i = 0; i < blocks->readings.count; i++) {
        const BlockReading *reading = &blocks->readings.items[i];
        misses[i] = measure(blocks, reading);
        if (!is_count(health, reading) || misses[i].surprise <= ORDINARY_SURPRISE)
            continue;
        Record *record = &health->records[reading->sensor];
        if (record->shown.last_value != 0 && record->shown.state == SENSOR_OK) {
            record->surprise = misses[i].surprise;
            record->surprised_s = health->time_s;
        }
    }
    Witnesses surprised = {0};
    for (size_t s = 0; s < health->site->sensors.count; s++) {
        const Record *record = &health->records[s];
        if (health->time_s - record->surprised_s <
            WITNESS_INTERVALS * health->site->sensors.items[s].interval_s)
            witnesses_add(&surprised, health->coverage->sensors[s].spot, record->surprise);
    }
    return surprised;
}

void health_screen(Health *health, Blocks *blocks, Indices *believed_surprises)
{
    g_autofree Miss *misses = g_new(Miss, blocks->readings.count);
    Witnesses surprised = find_surprised(health, blocks, misses);
    for (uint32_t i = 0; i < blocks->readings.count; i++) {
        BlockReading *reading = &blocks->readings.items[i];
        double believable = reading->sensor == SITE_NONE ? INFINITY : 0;
        if (is_count(health, reading)) {
            believable = believable_surprise(health, reading->sensor, &surprised);
            judge(health, reading, misses[i], believable);
        }
        double ordinary = reading->sensor == SITE_NONE ? 1 : ORDINARY_SURPRISE;
        if (misses[i].surprise > ordinary && misses[i].surprise <= believable &&
            isfinite(reading->variance))
            ARRAY_PUSH(believed_surprises, i);
    }
}

void health_set_in_service(Health *health, uint32_t sensor, bool in_service)
{
    health->records[sensor].in_service = in_service;
}

SensorHealth health_of_sensor(const Health *health, uint32_t sensor)
{
    const Record *record = &health->records[sensor];
    SensorHealth shown = record->shown;
    double patience_s =
        fmax(SILENT_AFTER_INTERVALS * health->site->sensors.items[sensor].interval_s,
             fmin(SILENT_AFTER_INTERVALS * record->usual_wait_s, SILENT_AFTER_S));
    double quiet_s = health->time_s - fmax(record->heard_s, health->started_s);
    if (!record->in_service || quiet_s > patience_s) {
        shown.state = record->in_service ? SENSOR_SILENT : SENSOR_OUT_OF_SERVICE;
        shown.trust = 0;
    }
    return shown;
}

static bool is_working(SensorHealth sensor)
{
    return sensor.state == SENSOR_OK && !isnan(sensor.last_time_s);
}

/* The age of the oldest of them; NAN unless there are some and all are working. */
static double age_of_all_s(const Health *health, const Indices *sensors)
{
    double age_s = NAN;
    ARRAY_EACH (s, sensors) {
        SensorHealth sensor = health_of_sensor(health, *s);
        if (!is_working(sensor))
            return NAN;
        age_s = fmax(age_s, health->time_s - sensor.last_time_s);
    }
    return age_s;
}

Evidence health_of_zone(const Health *health, uint32_t zone)
{
    const ZoneCoverage *coverage = &health->coverage->zones[MIN(zone, health->site->zones.count)];
    double measured_age_s =
        fmin(age_of_all_s(health, &coverage->watchers), age_of_all_s(health, &coverage->cordon));
    if (!isnan(measured_age_s))
        return (Evidence){EVIDENCE_MEASURED, measured_age_s};

    Evidence working = {EVIDENCE_INFERRED, NAN}, any = {EVIDENCE_STALE, NAN};
    for (uint32_t s = 0; s < health->site->sensors.count; s++)
        ARRAY_EACH (part, &coverage->parts) {
            if (*part != health->coverage->sensors[s].part)
                continue;
            SensorHealth sensor = health_of_sensor(health, s);
            const Record *record = &health->records[s];
            double newest_s =
                sensor.state == SENSOR_STUCK ? record->repeats_since_s : sensor.last_time_s;
            Evidence *evidence = is_working(sensor) ? &working : &any;
            evidence->age_s = fmin(evidence->age_s, health->time_s - newest_s);
        }
    return isnan(working.age_s) ? any : working;
}

const char *sensor_state_name(SensorState state)
{
    static const char *const names[] = {"ok", "silent", "stuck", "wild", "out_of_service"};
    return names[state];
}

const char *evidence_kind_name(EvidenceKind kind)
{
    static const char *const names[] = {"measured", "inferred", "stale"};
    return names[kind];
}
