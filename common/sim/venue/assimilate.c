/* Shows a venue to a filter as blocks, and takes the corrected blocks back. */
#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "sim/venue/reconcile.h"
#include "sim/venue/venue.h"

/* Added to a footfall before its logarithm is taken, so that quiet hours do not dominate. */
#define FOOTFALL_OFFSET 3.0

/* Staff who count heads are out by about this much. */
#define HEAD_COUNT_NOISE 0.3
#define HEAD_COUNT_RELATIVE_NOISE 0.02

/* No correction takes a parameter further than this from its usual value. */
#define MOST_LOG_DEPARTURE 6.0F

/* Footfall is skewed, and tells of demand. Flows and levels add up, and must stay linear. */
double venue_to_row(const Sensor *sensor, double reading)
{
    return sensor->kind == SENSOR_FOOTFALL ? log(fmax(reading, 0) + FOOTFALL_OFFSET) : reading;
}

double venue_from_row(const Sensor *sensor, double value)
{
    return sensor->kind == SENSOR_FOOTFALL ? exp(fmin(value, 20)) - FOOTFALL_OFFSET : value;
}

/*
 * A sensor has one row, so a batch of its readings becomes one long reading. Gaps in the batch are
 * taken to be like the rest of it. Of several levels, the newest says it all.
 */
static size_t gather_windows(Venue *venue, const Observation *observations, size_t count)
{
    const Site *site = venue->sim.site;
    double now_s = venue->sim.time_s;
    g_autofree double *covered_s = g_new0(double, site->sensors.count);
    for (size_t s = 0; s < site->sensors.count; s++) {
        Window *window = &venue->windows[s];
        *window = (Window){fmax(window->newest_s, now_s - site->sensors.items[s].interval_s), now_s,
                           NAN, window->newest_s};
    }
    size_t unused = 0;
    for (const Observation *each = observations; each < observations + count; each++) {
        if (observation_is_head_count(each))
            continue;
        const Sensor *sensor = &site->sensors.items[each->sensor];
        double span_s = !sensor_counts_passing(sensor) ? 0
                        : each->span_s > 0             ? each->span_s
                                                       : sensor->interval_s;
        if (each->track || !tally_holds(venue->tally, each->sensor, each->time_s - span_s)) {
            unused++;
            continue;
        }
        Window *window = &venue->windows[each->sensor];
        bool first = isnan(window->value) || span_s == 0;
        window->from_s = fmin(each->time_s - span_s, first ? INFINITY : window->from_s);
        window->to_s = each->time_s;
        window->value = each->value + (first ? 0 : window->value);
        window->newest_s = fmax(window->newest_s, each->time_s);
        covered_s[each->sensor] += span_s;
    }
    for (size_t s = 0; s < site->sensors.count; s++)
        if (covered_s[s] > 0)
            venue->windows[s].value *=
                fmax((venue->windows[s].to_s - venue->windows[s].from_s) / covered_s[s], 1);
    return unused;
}

/* Readings that are on time and those that are late or long are different series. */
static uint32_t series_of(const Venue *venue, uint32_t s)
{
    const Window *window = &venue->windows[s];
    double interval_s = venue->sim.site->sensors.items[s].interval_s;
    bool on_time = venue->sim.time_s - window->from_s <= 2 * interval_s;
    return 1 + s + (on_time ? 0 : (uint32_t)venue->layout->sensor_count);
}

static void present_sensor(Venue *venue, uint32_t s, Blocks *blocks)
{
    const Sensor *sensor = &venue->sim.site->sensors.items[s];
    const SensorLayout *layout = &venue->layout->sensors[s];
    const Window *window = &venue->windows[s];
    float *row = blocks_row(blocks, layout->row);
    /* What a counter has yet to report is corrected too, so that it is not news twice. */
    if (isnan(window->value) && !sensor_counts_passing(sensor)) {
        memset(row, 0, blocks->members * sizeof *row);
        return;
    }
    venue_true_count(venue, s, window->from_s, window->to_s, row);
    venue_apply_bias(venue, s, row);
    double expected = stats_moments(row, blocks->members).mean;
    for (size_t member = 0; sensor->kind == SENSOR_FOOTFALL && member < blocks->members; member++)
        row[member] = (float)venue_to_row(sensor, row[member]);
    if (isnan(window->value))
        return;

    double variance = calibration_variance(&venue->layout->calibrations[s], expected);
    if (sensor->kind == SENSOR_FOOTFALL)
        variance /= pow(fmax(expected, 0) + FOOTFALL_OFFSET, 2);
    blocks_add_reading(blocks, (BlockReading){.row = layout->row,
                                              .value = venue_to_row(sensor, window->value),
                                              .variance = variance,
                                              .sensor = s,
                                              .series = series_of(venue, s)});
    ARRAY_EACH (link, &layout->links)
        blocks_link(blocks, link->block, link->weight);
    tally_mark(venue->tally, s, window->to_s);
}

static void present_head_count(Venue *venue, const Observation *count, Blocks *blocks)
{
    uint32_t own = blocks_add(blocks, 1);
    uint32_t row = blocks->blocks.items[own].first_row;
    const Site *site = venue->sim.site;
    venue_people_in(venue, count->zone == SITE_NONE ? NULL : &site->zones.items[count->zone].places,
                    blocks_row(blocks, row));
    double noise = HEAD_COUNT_NOISE + HEAD_COUNT_RELATIVE_NOISE * count->value;
    blocks_add_reading(blocks, (BlockReading){.row = row,
                                              .value = count->value,
                                              .variance = noise * noise,
                                              .sensor = SITE_NONE});
    ARRAY_PUSH(&venue->counted_zones, count->zone);
    for (uint32_t block = 0; block <= own; block++)
        blocks_link(blocks, block, 1);
}

size_t venue_present(Sim *sim, const Observation *observations, size_t count, Blocks *blocks)
{
    Venue *venue = (Venue *)sim;
    const Layout *layout = venue->layout;
    size_t unused = gather_windows(venue, observations, count);

    ARRAY_EACH (size, &layout->block_sizes)
        blocks_add(blocks, *size);
    float *total = blocks_row(blocks, ROW_TOTAL);
    memset(total, 0, sim->members * sizeof *total);
    for (size_t place = 0; place < sim->site->places.count; place++) {
        float *people = blocks_row(blocks, layout->places[place].row);
        for (size_t member = 0; member < sim->members; member++) {
            people[member] = (float)venue->crowds[member].people[place] +
                             venue->fractions[place * sim->members + member];
            total[member] += people[member];
        }
    }
    for (size_t p = 0; p < layout->parameters.count; p++)
        memcpy(blocks_row(blocks, layout->parameters.items[p].row), venue_parameter(venue, p),
               sim->members * sizeof(float));
    for (uint32_t s = 0; s < layout->sensor_count; s++)
        present_sensor(venue, s, blocks);
    venue->counted_zones.count = 0;
    for (const Observation *each = observations; each < observations + count; each++)
        if (observation_is_head_count(each))
            present_head_count(venue, each, blocks);
    return unused;
}

typedef struct {
    Venue *venue;
    const Blocks *blocks;
    Conditions shared;
    float *corrections; /* [sensor][member]: to the people who passed it */
} Absorption;

static void absorb_parameters(Venue *venue, const Blocks *blocks)
{
    for (size_t p = 0; p < venue->layout->parameters.count; p++) {
        const float *row = blocks_row(blocks, venue->layout->parameters.items[p].row);
        float *values = venue_parameter(venue, p);
        float least = venue->usual[p] - MOST_LOG_DEPARTURE,
              most = venue->usual[p] + MOST_LOG_DEPARTURE;
        for (size_t member = 0; member < blocks->members; member++)
            values[member] =
                isfinite(row[member]) ? CLAMP(row[member], least, most) : venue->usual[p];
    }
}

static void absorb_counter(Venue *venue, const Blocks *blocks, uint32_t s, float *corrections)
{
    const Sensor *sensor = &venue->sim.site->sensors.items[s];
    const Window *window = &venue->windows[s];
    const float *row = blocks_row(blocks, venue->layout->sensors[s].row);
    g_autofree float *bias = g_new(float, blocks->members);
    for (size_t member = 0; member < blocks->members; member++)
        bias[member] = 1;
    venue_apply_bias(venue, s, bias);
    tally_sum(venue->tally, s, window->from_s, window->to_s, corrections);
    for (size_t member = 0; member < blocks->members; member++) {
        float count = (float)venue_from_row(sensor, row[member]) / bias[member];
        corrections[member] = isfinite(count) ? count - corrections[member] : 0;
    }
    tally_correct(venue->tally, s, window->from_s, window->to_s, corrections);
}

/* Interior readings only move people about: the places are scaled to the total's own estimate. */
static void find_wanted(const Absorption *absorption, size_t member, int32_t *wanted)
{
    const Venue *venue = absorption->venue;
    size_t places = venue->sim.site->places.count;
    double sum = 0;
    for (size_t place = 0; place < places; place++)
        sum += fmaxf(blocks_row(absorption->blocks, venue->layout->places[place].row)[member], 0);
    double total = fmin(fmaxf(blocks_row(absorption->blocks, ROW_TOTAL)[member], 0),
                        (double)absorption->shared.most_agents);
    double scale = sum > 0 && isfinite(sum) ? total / sum : 0;
    for (size_t place = 0; place < places; place++) {
        double people = scale > 0
                            ? scale * fmaxf(blocks_row(absorption->blocks,
                                                       venue->layout->places[place].row)[member],
                                            0)
                            : 0;
        wanted[place] = (int32_t)(people + 0.5);
        venue->fractions[place * venue->sim.members + member] = (float)(people - wanted[place]);
    }
}

static void absorb_member(void *context, size_t member)
{
    const Absorption *absorption = context;
    const Venue *venue = absorption->venue;
    const Site *site = venue->sim.site;
    Crowd crowd = venue->crowds[member];
    g_autofree float *scratch = g_new(float, 2 * site->places.count);
    g_autofree int32_t *wanted = g_new(int32_t, site->places.count);
    g_autofree EntryCorrection *entries = g_new(EntryCorrection, site->sensors.count);
    size_t entry_count = 0;
    for (size_t s = 0; s < site->sensors.count; s++) {
        if (site->sensors.items[s].from != SITE_OUTSIDE)
            continue;
        double most = (double)absorption->shared.most_agents;
        double more = absorption->corrections[s * venue->sim.members + member];
        entries[entry_count++] = (EntryCorrection){
            (uint16_t)site->sensors.items[s].to, (float)(venue->windows[s].from_s - venue->epoch_s),
            (float)(venue->windows[s].to_s - venue->epoch_s),
            (int32_t)lround(CLAMP(more, -most, most))};
    }
    find_wanted(absorption, member, wanted);
    Conditions conditions = venue_conditions(venue, &absorption->shared, member, scratch);
    reconcile(&crowd, &conditions, entries, entry_count, wanted);
    venue->crowds[member] = crowd;
}

void venue_absorb(Sim *sim, const Blocks *blocks)
{
    Venue *venue = (Venue *)sim;
    g_autofree float *corrections = g_new(float, sim->site->sensors.count * sim->members);
    if (blocks->readings.count && sim->corrected)
        venue->lesson.heard_s = sim->time_s;
    absorb_parameters(venue, blocks);
    for (uint32_t s = 0; s < sim->site->sensors.count; s++)
        if (sensor_counts_passing(&sim->site->sensors.items[s]))
            absorb_counter(venue, blocks, s, corrections + s * sim->members);

    float dwell_factor = 1;
    Absorption absorption = {
        venue, blocks, venue_shared_conditions(venue, sim->time_s, sim->time_s, &dwell_factor),
        corrections};
    pool_run(sim->pool, sim->members, absorb_member, &absorption);
}
