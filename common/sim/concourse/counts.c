/*
 * Turns counts into readings. They bear on the anonymous people in each region nearby, on demand
 * and on the sensor's bias, each a block of one row, and on tracks that have had no fix for a
 * while.
 */
#include <string.h>

#include "base/stats.h"
#include "sim/concourse/ensemble.h"

/* A count says something of those who are within this long a walk, beyond its own interval. */
#define REACH_S 60.0

/* A track with a fix as recent as this has nothing to learn from a count. */
#define UNFIXED_S 30.0

/* Readings of a sample that are closer together than this share their error. */
#define SAMPLE_TURNOVER_S 20.0

#define HEAD_COUNT_NOISE 0.5
#define HEAD_COUNT_RELATIVE_NOISE 0.03

static const Sensor *sensor_of(const Concourse *concourse, const Counted *counted)
{
    return counted->sensor == SITE_NONE ? NULL
                                        : &concourse->sim.site->sensors.items[counted->sensor];
}

static bool is_level(const Concourse *concourse, const Counted *counted)
{
    return counted->sensor == SITE_NONE || !sensor_counts_passing(sensor_of(concourse, counted));
}

static uint32_t row_of(const Blocks *blocks, size_t block)
{
    return blocks->blocks.items[block].first_row;
}

static float *values_of(const Blocks *blocks, size_t block)
{
    return blocks_row(blocks, row_of(blocks, block));
}

static double noise_variance(const Concourse *concourse, uint32_t s, double reading)
{
    const Sensor *sensor = &concourse->sim.site->sensors.items[s];
    double sampling = fmax(reading, 1) * fmax(1 - sensor->share, 0) *
                      fmax(SAMPLE_TURNOVER_S / sensor->interval_s, 1);
    return calibration_variance(&concourse->plan->calibrations[s], reading) + sampling;
}

static Counted *open_count(Concourse *concourse, const Observation *observation, Blocks *blocks)
{
    ARRAY_EACH (counted, &concourse->shown.counts)
        if (counted->sensor == observation->sensor && counted->sensor != SITE_NONE)
            return counted;
    uint32_t block = blocks_add(blocks, 1);
    memset(values_of(blocks, block), 0, blocks->members * sizeof(float));
    ARRAY_PUSH(&concourse->shown.counts,
               (Counted){.sensor = observation->sensor, .zone = observation->zone, .block = block});
    return &ARRAY_LAST(&concourse->shown.counts);
}

/* A sensor's readings of one step are added up, and so are their predictions. */
static bool add_count(Concourse *concourse, const Observation *count, const float *census,
                      Blocks *blocks)
{
    g_autofree float *predicted = g_new(float, blocks->members);
    double from_s = count->time_s, variance;
    if (observation_is_head_count(count)) {
        census_sum(concourse, census, count->zone, predicted);
        variance =
            pow(HEAD_COUNT_NOISE, 2) + pow(HEAD_COUNT_RELATIVE_NOISE * count->value, 2) +
            count->value * (concourse->sim.time_s - count->time_s) / concourse->plan->usage.stay_s;
    } else {
        const Sensor *sensor = &concourse->sim.site->sensors.items[count->sensor];
        from_s -= count->span_s > 0 ? count->span_s : sensor->interval_s;
        if (sensor->kind == SENSOR_POSITION ||
            !census_read(concourse, census, count->sensor, from_s, count->time_s, predicted))
            return false;
        tally_mark(concourse->tally, count->sensor, count->time_s);
        double expected = stats_moments(predicted, blocks->members).mean;
        variance = noise_variance(concourse, count->sensor, (expected + count->value) / 2);
    }
    Counted *counted = open_count(concourse, count, blocks);
    for (size_t member = 0; member < blocks->members; member++)
        values_of(blocks, counted->block)[member] += predicted[member];
    counted->from_s = counted->parts ? fmin(counted->from_s, from_s) : from_s;
    counted->to_s = count->time_s;
    counted->value += count->value;
    counted->variance += variance;
    counted->parts++;
    return true;
}

static size_t demand_parameters(const Concourse *concourse)
{
    return plan_bias(concourse->plan, 0);
}

static void show_parameter(const Concourse *concourse, size_t parameter, Blocks *blocks)
{
    float *values = values_of(blocks, blocks_add(blocks, 1));
    for (size_t member = 0; member < blocks->members; member++)
        values[member] = *concourse_parameter(concourse, parameter, member);
}

/* The regions; then demand; then, for each count, its sensor's bias, if it has a sensor. */
static void show_state(Concourse *concourse, Blocks *blocks)
{
    Shown *shown = &concourse->shown;
    g_autofree float *anonymous = census_take(concourse, false);
    shown->first_region_block = (uint32_t)blocks->blocks.count;
    for (size_t region = 0; region < concourse->plan->floor.regions.count; region++)
        memcpy(values_of(blocks, blocks_add(blocks, 1)), anonymous + region * blocks->members,
               blocks->members * sizeof(float));
    shown->first_parameter_block = (uint32_t)blocks->blocks.count;
    for (size_t parameter = 0; parameter < demand_parameters(concourse); parameter++)
        show_parameter(concourse, parameter, blocks);
    ARRAY_EACH (counted, &shown->counts)
        if (counted->sensor != SITE_NONE) {
            counted->bias_block = (uint32_t)blocks->blocks.count;
            show_parameter(concourse, plan_bias(concourse->plan, counted->sensor), blocks);
        }
}

static uint32_t area_of(const Concourse *concourse, const Counted *counted)
{
    const Sensor *sensor = sensor_of(concourse, counted);
    return sensor ? floor_area_of_sensor(concourse->sim.site, sensor) : counted->zone;
}

/* Sets the centre of what it sees, and how far from there it has a bearing. */
static void find_reach(const Concourse *concourse, Counted *counted)
{
    const Floor *floor = &concourse->plan->floor;
    const Indices *regions = floor_regions_of(floor, area_of(concourse, counted));
    double radius_m = 0;
    ARRAY_EACH (region, regions) {
        counted->centre.x_m += floor->regions.items[*region].centre.x_m / (double)regions->count;
        counted->centre.y_m += floor->regions.items[*region].centre.y_m / (double)regions->count;
    }
    ARRAY_EACH (region, regions)
        radius_m =
            fmax(radius_m, point_distance_m(floor->regions.items[*region].centre, counted->centre));
    counted->reach_m = radius_m + concourse->plan->rules.speeds.mean_m_per_s *
                                      (concourse->sim.time_s - counted->from_s + REACH_S);
}

/* In full up to its reach, and fading to nothing at twice that. */
static void link_if_near(const Counted *counted, Point at, size_t block, Blocks *blocks)
{
    double weight = 2 - point_distance_m(counted->centre, at) / counted->reach_m;
    if (weight > 0)
        blocks_link(blocks, (uint32_t)block, (float)fmin(weight, 1));
}

static void link_crowd(const Concourse *concourse, const Counted *counted, Blocks *blocks)
{
    const Floor *floor = &concourse->plan->floor;
    const Shown *shown = &concourse->shown;
    for (size_t r = 0; r < floor->regions.count; r++)
        link_if_near(counted, floor->regions.items[r].centre, shown->first_region_block + r,
                     blocks);
    blocks_link(blocks, shown->first_parameter_block + PLAN_SITE_LEVEL, 1);
    for (size_t g = 0; g < floor->gates.count; g++) {
        Point at = {floor->gates.items[g].x_m, floor->gates.items[g].y_m};
        link_if_near(counted, at, shown->first_parameter_block + plan_level(g), blocks);
        link_if_near(counted, at, shown->first_parameter_block + plan_burst(g), blocks);
    }
}

/* The unfixed tracks that some members have in a region: (region, track), by region. */
typedef struct {
    uint32_t region, track;
} Stray;

typedef ARRAY(Stray) Strays;

static Strays show_strays(Concourse *concourse, Blocks *blocks)
{
    const Floor *floor = &concourse->plan->floor;
    Strays strays = {0};
    g_autofree uint32_t *last_track = g_new0(uint32_t, floor->regions.count); /* from 1 */
    for (uint32_t track = 0; track < concourse->roster.tracks.count; track++) {
        if (concourse->sim.time_s - concourse->roster.tracks.items[track].fixed_s < UNFIXED_S ||
            2 * tracks_members_with(concourse, track) <= blocks->members)
            continue;
        tracks_show(concourse, track, 0, blocks);
        for (size_t member = 0; member < blocks->members; member++) {
            Person person = concourse_person(concourse, track, member);
            uint32_t region = floor_region_at(floor, person.x_m, person.y_m);
            if (last_track[region] != track + 1)
                ARRAY_PUSH(&strays, (Stray){region, track});
            last_track[region] = track + 1;
        }
    }
    return strays;
}

/* A track counts if the members disagree on whether it is inside the area. */
static void link_strays(const Concourse *concourse, const Counted *counted, const Strays *strays,
                        Blocks *blocks)
{
    uint32_t area = area_of(concourse, counted);
    if (area == SITE_NONE || !is_level(concourse, counted))
        return;
    bool inside = false, outside = false;
    ARRAY_EACH (stray, strays) {
        bool here = region_is_in(&concourse->plan->floor.regions.items[stray->region], area);
        inside |= here;
        outside |= !here;
        if (stray < &ARRAY_LAST(strays) && stray[1].track == stray->track)
            continue;
        if (inside && outside)
            blocks_link(blocks, concourse->shown.track_blocks.items[stray->track], 1);
        inside = outside = false;
    }
}

static void add_reading(const Concourse *concourse, const Counted *counted, const Strays *strays,
                        Blocks *blocks)
{
    blocks_add_reading(blocks, (BlockReading){.row = row_of(blocks, counted->block),
                                              .value = counted->value,
                                              .variance = counted->variance,
                                              .sensor = counted->sensor});
    blocks_link(blocks, counted->block, 1);
    if (!(stats_moments(values_of(blocks, counted->block), blocks->members).variance > 0) &&
        counted->value == 0)
        return;
    if (counted->sensor != SITE_NONE)
        blocks_link(blocks, counted->bias_block, 1);
    link_crowd(concourse, counted, blocks);
    link_strays(concourse, counted, strays, blocks);
    ARRAY_EACH (other, &concourse->shown.counts)
        if (other != counted)
            link_if_near(counted, other->centre, other->block, blocks);
}

size_t counts_present(Concourse *concourse, const Observation *observations, size_t count,
                      Blocks *blocks)
{
    g_autofree float *census = NULL;
    size_t unused = 0;
    concourse->shown.counts.count = 0;
    for (const Observation *each = observations; each < observations + count; each++)
        if (!each->track) {
            census = census ? census : census_take(concourse, true);
            unused += !add_count(concourse, each, census, blocks);
        }
    if (concourse->shown.counts.count == 0)
        return unused;

    show_state(concourse, blocks);
    Strays strays = show_strays(concourse, blocks);
    ARRAY_EACH (counted, &concourse->shown.counts)
        find_reach(concourse, counted);
    concourse->shown.first_reading = (uint32_t)blocks->readings.count;
    ARRAY_EACH (counted, &concourse->shown.counts)
        add_reading(concourse, counted, &strays, blocks);
    ARRAY_CLEAR(&strays);
    return unused;
}

static void spread(Blocks *blocks, size_t block, double change, const float *shares)
{
    for (size_t member = 0; member < blocks->members; member++)
        values_of(blocks, block)[member] += (float)change * shares[member];
}

static void spread_people(const Concourse *concourse, uint32_t area, double people,
                          const float *shares, Blocks *blocks)
{
    const Floor *floor = &concourse->plan->floor;
    const Indices *regions = floor_regions_of(floor, area);
    g_autofree double *weights = g_new(double, regions->count + 1);
    double sum = 1e-9;
    for (size_t i = 0; i < regions->count; i++) {
        const float *held =
            values_of(blocks, concourse->shown.first_region_block + regions->items[i]);
        weights[i] = fmax(stats_moments(held, blocks->members).mean, 0) +
                     1e-3 * floor_region_m2(floor, &floor->regions.items[regions->items[i]]);
        sum += weights[i];
    }
    for (size_t i = 0; i < regions->count; i++)
        spread(blocks, concourse->shown.first_region_block + regions->items[i],
               people * weights[i] / sum, shares);
}

/* Gives each member a share of "the reading is right", with the people and demand that it implies.
 */
static void widen_for(const Concourse *concourse, const Counted *counted, const float *shares,
                      Blocks *blocks)
{
    const Sensor *sensor = sensor_of(concourse, counted);
    double expected = stats_moments(values_of(blocks, counted->block), blocks->members).mean;
    double people = (counted->value - expected) / (sensor ? sensor->share : 1);
    double span_s = counted->to_s - counted->from_s;
    if (is_level(concourse, counted))
        people /= counted->parts;
    else
        people *= sensor->to == SITE_OUTSIDE ? 0 : fmin(concourse->plan->usage.stay_s / span_s, 1);
    spread(blocks, counted->block, counted->value - expected, shares);
    spread_people(concourse, area_of(concourse, counted), people, shares, blocks);

    size_t demand = PLAN_SITE_LEVEL;
    for (size_t g = 0; sensor && sensor->from == SITE_OUTSIDE && g < concourse->plan->usage.goals;
         g++)
        if (concourse->plan->floor.gates.items[g].place == sensor->to)
            demand = plan_level(g);
    double log_ratio = log((counted->value + 1) / (fmax(expected, 0) + 1));
    spread(blocks, concourse->shown.first_parameter_block + demand,
           (demand == PLAN_SITE_LEVEL ? 0.25 : 0.5) * log_ratio, shares);
}

void counts_widen(Sim *sim, Blocks *blocks, const Indices *surprising_readings)
{
    Concourse *concourse = (Concourse *)sim;
    const Shown *shown = &concourse->shown;
    g_autofree float *shares = g_new0(float, sim->members);
    ARRAY_EACH (reading, surprising_readings) {
        if (*reading < shown->first_reading ||
            *reading - shown->first_reading >= shown->counts.count)
            continue;
        for (size_t member = 0; member + 1 < sim->members; member += 2) {
            shares[member] = random_bell(&concourse->random);
            shares[member + 1] = -shares[member];
        }
        widen_for(concourse, &shown->counts.items[*reading - shown->first_reading], shares, blocks);
    }
}

static void absorb_parameter(Concourse *concourse, size_t parameter, const float *values)
{
    /* No reading may drive a logarithm beyond what a float can take the exponential of. */
    const float most = 8;
    for (size_t member = 0; member < concourse->sim.members; member++)
        *concourse_parameter(concourse, parameter, member) = CLAMP(values[member], -most, most);
}

/* So that the `reading` that is reported, and a later one that overlaps, start from what is known.
 */
static void correct_tally(Concourse *concourse, const Counted *counted, const float *corrected)
{
    g_autofree float *changes = g_new(float, concourse->sim.members);
    tally_sum(concourse->tally, counted->sensor, counted->from_s, counted->to_s, changes);
    for (size_t member = 0; member < concourse->sim.members; member++)
        changes[member] =
            corrected[member] / census_gain(concourse, counted->sensor, member) - changes[member];
    tally_correct(concourse->tally, counted->sensor, counted->from_s, counted->to_s, changes);
}

void counts_absorb(Concourse *concourse, const Blocks *blocks)
{
    const Shown *shown = &concourse->shown;
    if (shown->counts.count == 0)
        return;
    for (size_t p = 0; p < demand_parameters(concourse); p++)
        absorb_parameter(concourse, p, values_of(blocks, shown->first_parameter_block + p));
    ARRAY_EACH (counted, &shown->counts) {
        if (counted->sensor != SITE_NONE)
            absorb_parameter(concourse, plan_bias(concourse->plan, counted->sensor),
                             values_of(blocks, counted->bias_block));
        if (!is_level(concourse, counted) && counted->parts == 1)
            correct_tally(concourse, counted, values_of(blocks, counted->block));
    }
    census_enforce(concourse, values_of(blocks, shown->first_region_block));
}
