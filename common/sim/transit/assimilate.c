#include "sim/transit/assimilate.h"

#include "base/stats.h"
#include "sim/transit/counts.h"
#include "sim/transit/fleet.h"
#include "sim/transit/loans.h"
#include "sim/transit/motion.h"
#include "sim/transit/parameters.h"

/* A link time that misses by more standard deviations than this counts as missing by this many. */
#define MOST_MISS_SDS 5.0

#define LEAST_NOISE_M 3.0
#define VAGUE_NOISES 3.0        /* times the sensor's own */
#define LEAST_SPREAD_NOISES 3.0 /* of the members before a fix: buses do what no member does */
#define START_DELAY_SD_S 90.0
#define BOARDING_UNSEEN_S 75.0 /* after a fix on the way to a stop */

typedef struct {
    uint32_t vehicle;
    const Observation *fix;
} Report;

/* One cause of a link's time: a row of a block, times a coefficient. */
typedef struct {
    Loan loan;
    size_t row;
    double coefficient;
    Moments moments;
} Cause;

static Cause cause_of(const Transit *transit, float *rows, size_t row, double coefficient)
{
    size_t members = transit->sim.members;
    return (Cause){{rows, row + 1, .kind = LOAN_PLAIN},
                   row,
                   coefficient,
                   stats_moments(rows + row * members, members)};
}

static void read_row(Transit *transit, Blocks *blocks, Loan loan, size_t row, BlockReading reading)
{
    uint32_t block = loans_lend(transit, blocks, loan);
    reading.row = blocks->blocks.items[block].first_row + (uint32_t)row;
    blocks_add_reading(blocks, reading);
    blocks_link(blocks, block, 1);
}

/*
 * A link's time is a sum of causes. Each gets a reading of its own, in which the others count as
 * noise: thousands of readings a day would otherwise drag the shared ones about by the ensemble's
 * chance correlations.
 */
static void present_link_time(Transit *transit, Vehicle *vehicle, const Traversal *traversal,
                              uint32_t sensor, Blocks *blocks)
{
    Journey journey = journey_of(transit, vehicle);
    uint32_t link = journey.links[traversal->stop];
    const Doors *doors = &transit->timetable->doors;
    float boarders = transit->records.items[link].boarders;
    Cause traffic =
        cause_of(transit, link_row(transit, link, LINK_USUAL_S), LINK_NOW_S, journey.scale);
    float usual_s = fmaxf((float)traffic.moments.mean * journey.scale,
                          transit->timetable->links.items[link].timetable_s / 4);
    float earliness =
        motion_earliness(&journey, traversal->stop, traversal->entered_s - journey.start_s);
    const Cause causes[] = {
        traffic,
        cause_of(transit, course_row(transit, journey.course, COURSE_SLOWNESS), 0, usual_s),
        cause_of(transit, course_row(transit, journey.course, COURSE_KEEPING), 0,
                 usual_s * earliness),
        cause_of(transit, vehicle_row(transit, vehicle, VEHICLE_SLOWNESS), 0, usual_s),
    };

    double scatter_s2 = course_scatter_s(transit, journey.course) * usual_s, variance = scatter_s2;
    double miss_s = traversal->left_s - traversal->entered_s +
                    motion_mean_dwell_s(doors, boarders) -
                    motion_mean_dwell_s(doors, boarders * vehicle->crowding);
    for (const Cause *cause = causes; cause < causes + G_N_ELEMENTS(causes); cause++) {
        miss_s -= cause->coefficient * cause->moments.mean;
        variance += cause->coefficient * cause->coefficient * cause->moments.variance;
    }
    miss_s = CLAMP(miss_s, -MOST_MISS_SDS * sqrt(variance), MOST_MISS_SDS * sqrt(variance));
    course_note_scatter(transit, journey.course,
                        (float)(miss_s * miss_s / usual_s * scatter_s2 / variance));

    for (const Cause *cause = causes; cause < causes + G_N_ELEMENTS(causes); cause++)
        if (cause->coefficient > 1e-2)
            read_row(
                transit, blocks, cause->loan, cause->row,
                (BlockReading){.value = cause->moments.mean + miss_s / cause->coefficient,
                               .variance = variance / (cause->coefficient * cause->coefficient) -
                                           cause->moments.variance,
                               .sensor = sensor});
}

/*
 * Time at a stop is boarding, or a signal, and positions can tell the two apart only as far as it
 * grows with the headway. What all stops have in common is left for counts to settle.
 */
static void present_dwell(Transit *transit, const Vehicle *vehicle, const Traversal *traversal,
                          uint32_t sensor, Blocks *blocks)
{
    Journey journey = journey_of(transit, vehicle);
    size_t members = transit->sim.members;
    uint32_t link = journey.links[traversal->stop];
    double length_m = journey.stops_m[traversal->stop + 1] - journey.stops_m[traversal->stop];
    if (length_m < 4 * AT_STOP_M || journey_holds_at(&journey, traversal->stop))
        return;
    float site_demand = (float)stats_moments(site_demand_row(transit), members).mean;
    g_autofree float *predicted_s = g_new(float, members);
    for (size_t i = 0; i < members; i++) {
        float boarders = transit->timetable->links.items[link].boarders *
                         expf(site_demand + link_row(transit, link, LINK_DEMAND)[i]) *
                         vehicle->crowding;
        predicted_s[i] = motion_mean_dwell_s(&transit->timetable->doors, boarders) +
                         expf(link_row(transit, link, LINK_IDLE)[i]);
    }
    double moving_s = fmax(traversal->left_s - traversal->entered_s - traversal->at_stop_s, 0);
    double dwell_s = traversal->at_stop_s - moving_s * 2 * AT_STOP_M / (length_m - AT_STOP_M);
    double mean_s = stats_moments(predicted_s, members).mean;
    double variance = traversal->fix_gap_s * traversal->fix_gap_s / 4 + mean_s * mean_s + 25;
    loans_read_prediction(blocks, predicted_s,
                          (BlockReading){.value = dwell_s, .variance = variance, .sensor = sensor});
    loans_link_stop(transit, blocks, link);
}

static void present_traversal(Transit *transit, Vehicle *vehicle, const Traversal *traversal,
                              uint32_t sensor, Blocks *blocks)
{
    Journey journey = journey_of(transit, vehicle);
    link_note_traversal(transit, &journey, traversal);
    if (traversal->long_wait_s > 0)
        return;
    present_link_time(transit, vehicle, traversal, sensor, blocks);
    present_dwell(transit, vehicle, traversal, sensor, blocks);
}

static void present_start(Transit *transit, const Vehicle *vehicle, double set_out_s,
                          uint32_t sensor, Blocks *blocks)
{
    Journey journey = journey_of(transit, vehicle);
    Loan loan = {course_row(transit, journey.course, COURSE_DELAY_S), 1, .kind = LOAN_PLAIN};
    double most_s = 3 * START_DELAY_SD_S;
    read_row(transit, blocks, loan, 0,
             (BlockReading){.value = CLAMP(set_out_s - journey.start_s, -most_s, most_s),
                            .variance = START_DELAY_SD_S * START_DELAY_SD_S,
                            .sensor = sensor});
}

static void present_position(Transit *transit, Vehicle *vehicle, Progress progress, uint32_t sensor,
                             Blocks *blocks)
{
    const double surprising_sds = 3;
    size_t members = transit->sim.members;
    float *along_m = vehicle_row(transit, vehicle, VEHICLE_ALONG_M);
    double time_s = vehicle->tracker.heard.time_s, noise_m2 = progress.noise_m * progress.noise_m;
    motion_foresee_position(transit, vehicle, time_s, along_m);
    vehicle->clock_s = time_s;

    /* Members that have lost the vehicle start again around the fix. */
    Moments prior = stats_moments(along_m, members);
    double least_sd_m = LEAST_SPREAD_NOISES *
                        (vehicle->tracker.heard.vague && !progress.jumped ? 0 : progress.noise_m);
    if (progress.jumped || prior.variance < least_sd_m * least_sd_m ||
        fabs(prior.mean - progress.along_m) > surprising_sds * sqrt(prior.variance + noise_m2))
        row_drift(transit, &transit->random, along_m, (float)progress.along_m,
                  (Drift){(float)(LEAST_SPREAD_NOISES * progress.noise_m), 1}, INFINITY);
    read_row(transit, blocks, (Loan){along_m, 1, .kind = LOAN_PLAIN}, 0,
             (BlockReading){.value = progress.along_m, .variance = noise_m2, .sensor = sensor});
    ARRAY_PUSH(&transit->located, (uint32_t)(vehicle - transit->vehicles.items));
}

static void set_row(const Transit *transit, const Vehicle *vehicle, size_t row, float value)
{
    for (size_t i = 0; i < transit->sim.members; i++)
        vehicle_row(transit, vehicle, row)[i] = value;
}

/* People board where the fixes put the vehicle, not where each member guessed that it was. */
static void serve_stops(Transit *transit, Vehicle *vehicle, bool was_placed)
{
    const Tracker *tracker = &vehicle->tracker;
    Journey journey = journey_of(transit, vehicle);
    uint32_t reached = journey_link_at(&journey, tracker->reached.along_m + AT_STOP_M);
    bool waits = tracker->state == VEHICLE_WAITING;
    bool starts_over = was_placed ? waits && vehicle->served : tracker_is_placed(tracker);
    if (starts_over) {
        motion_assume_load(transit, vehicle, waits ? 0 : tracker->reached.along_m);
        vehicle->served = waits ? 0 : reached;
        vehicle->counted = 0;
    }
    if (tracker->state != VEHICLE_RUNNING)
        return;
    for (; vehicle->served <= reached; vehicle->served++)
        if (vehicle->served < tracker->first_missed || vehicle->served >= tracker->missed_end)
            motion_serve(transit, vehicle, vehicle->served, tracker->reached.time_s);
    if (vehicle->served < journey.last)
        transit->records.items[journey.links[vehicle->served]].busy_until_s =
            tracker->reached.time_s + BOARDING_UNSEEN_S;
}

static double noise_of_fix(const Transit *transit, const Observation *fix)
{
    double own_m = transit->sim.site->sensors.items[fix->sensor].noise_m;
    return fmax(fix->fix.accuracy_m > 0 ? fix->fix.accuracy_m : own_m, LEAST_NOISE_M);
}

/* Fixes of one instant make one sighting: the surest, with their disagreement added to its noise.
 */
static Sighting sighting_of(const Transit *transit, const Report *reports, size_t count)
{
    Projection projection = transit->timetable->gtfs->projection;
    const Observation *best = reports->fix;
    for (size_t i = 1; i < count; i++)
        if (noise_of_fix(transit, reports[i].fix) < noise_of_fix(transit, best))
            best = reports[i].fix;
    Point at = fix_point(best->fix, projection);
    double weights = 0, squares_m2 = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = pow(noise_of_fix(transit, reports[i].fix), -2);
        weights += weight;
        squares_m2 +=
            weight * pow(point_distance_m(at, fix_point(reports[i].fix->fix, projection)), 2);
    }
    double noise_m = hypot(noise_of_fix(transit, best), sqrt(squares_m2 / weights));
    double usual_m = fmax(transit->sim.site->sensors.items[best->sensor].noise_m, AT_STOP_M);
    return (Sighting){best->time_s, at, noise_m, noise_m > VAGUE_NOISES * usual_m};
}

static Progress take_instant(Transit *transit, const Report *reports, size_t count, Blocks *blocks)
{
    Vehicle *vehicle = &transit->vehicles.items[reports->vehicle];
    Journey journey = journey_of(transit, vehicle);
    bool was_placed = tracker_is_placed(&vehicle->tracker);
    uint32_t sensor = reports->fix->sensor;
    Traversals completed = {0};
    Progress progress = tracker_take(&vehicle->tracker, &journey, transit->timetable->off_route_m,
                                     sighting_of(transit, reports, count), &completed);
    ARRAY_EACH (traversal, &completed)
        present_traversal(transit, vehicle, traversal, sensor, blocks);
    ARRAY_CLEAR(&completed);
    if (!isnan(progress.set_out_s))
        present_start(transit, vehicle, progress.set_out_s, sensor, blocks);
    serve_stops(transit, vehicle, was_placed);
    return progress;
}

/* All of one vehicle's fixes, in order. Returns how many were older than one already taken. */
static size_t present_vehicle(Transit *transit, const Report *reports, size_t count, Blocks *blocks)
{
    Vehicle *vehicle = &transit->vehicles.items[reports->vehicle];
    const Tracker *tracker = &vehicle->tracker;
    size_t first = 0;
    while (first < count && reports[first].fix->time_s <= tracker->heard.time_s)
        first++;
    if (first == count)
        return count;

    const Observation *newest = reports[count - 1].fix;
    if (tracker->state == VEHICLE_RUNNING)
        row_drift(transit, &transit->random, vehicle_row(transit, vehicle, VEHICLE_SLOWNESS), 0,
                  VEHICLE_DRIFT, fmax(newest->time_s - vehicle->clock_s, 0));
    Progress progress = {0};
    for (size_t start = first, end = first; start < count; start = end) {
        while (end < count && reports[end].fix->time_s == reports[start].fix->time_s)
            end++;
        progress = take_instant(transit, reports + start, end - start, blocks);
    }

    if (tracker->state == VEHICLE_FINISHED || tracker->state == VEHICLE_OFF_TIMETABLE) {
        Journey journey = journey_of(transit, vehicle);
        set_row(transit, vehicle, VEHICLE_STOP, (float)journey.last);
        set_row(transit, vehicle, VEHICLE_ALONG_M, (float)journey.stops_m[journey.last]);
        set_row(transit, vehicle, VEHICLE_LOAD, 0);
    } else if (progress.located) {
        present_position(transit, vehicle, progress, newest->sensor, blocks);
        if (newest->counts_on_board)
            counts_present_on_board(transit, vehicle, newest, blocks);
    }
    return first;
}

static int compare_vehicles(const void *a, const void *b)
{
    return COMPARE(((const Report *)a)->vehicle, ((const Report *)b)->vehicle);
}

size_t transit_present(Sim *sim, const Observation *observations, size_t count, Blocks *blocks)
{
    Transit *transit = (Transit *)sim;
    if (!sim->corrected)
        return 0;

    /* Vehicles are all added before any is lent, as adding one moves their rows. */
    size_t unused = 0;
    ARRAY(Report) reports = {0};
    for (const Observation *each = observations; each < observations + count; each++) {
        bool usable =
            each->track && each->sensor != SITE_NONE && sim->time_s - each->time_s <= LOST_S;
        uint32_t vehicle = usable ? fleet_identify(transit, each) : SITE_NONE;
        if (vehicle != SITE_NONE)
            ARRAY_PUSH(&reports, (Report){vehicle, each});
        unused += each->track && vehicle == SITE_NONE;
    }
    ARRAY_SORT(&reports, compare_vehicles);
    for (size_t start = 0, end = 0; start < reports.count; start = end) {
        while (end < reports.count && reports.items[end].vehicle == reports.items[start].vehicle)
            end++;
        unused += present_vehicle(transit, reports.items + start, end - start, blocks);
    }
    ARRAY_CLEAR(&reports);

    for (const Observation *each = observations; each < observations + count; each++)
        unused += !each->track && !counts_present_at_stops(transit, each, blocks);
    return unused;
}

void transit_widen(Sim *sim, Blocks *blocks, const Indices *surprising_readings)
{
    ARRAY_EACH (index, surprising_readings)
        counts_spread_out((Transit *)sim, blocks, &blocks->readings.items[*index]);
}

void transit_absorb(Sim *sim, const Blocks *blocks)
{
    Transit *transit = (Transit *)sim;
    loans_return(transit, blocks);
    ARRAY_EACH (index, &transit->located)
        motion_resume(transit, &transit->vehicles.items[*index]);
    transit->located.count = 0;
}
