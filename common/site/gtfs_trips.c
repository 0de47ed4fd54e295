#include "site/gtfs_trips.h"

#include <math.h>

/* A shape that passes no nearer than this to one of its stops is taken to be another trip's. */
#define STOP_REACH_M 300.0

typedef struct {
    Gtfs *gtfs;
    ShapeRows *shapes;
    const Line **lines;   /* [shape], made when first needed */
    GHashTable *patterns; /* by route, direction, shape and stops */
} Builder;

static int compare_stop_times(const void *a, const void *b)
{
    return COMPARE(((const StopTime *)a)->sequence, ((const StopTime *)b)->sequence);
}

static int compare_shape_points(const void *a, const void *b)
{
    return COMPARE(((const ShapePoint *)a)->sequence, ((const ShapePoint *)b)->sequence);
}

static int compare_frequencies(const void *a, const void *b)
{
    return COMPARE(((const Frequency *)a)->start_s, ((const Frequency *)b)->start_s);
}

static const Line *add_line(Gtfs *gtfs, Shape points)
{
    Line *line = line_create(points);
    g_ptr_array_add(gtfs->lines, line);
    return line;
}

/* NULL if the shape is missing or too short. */
static const Line *line_of_shape(Builder *builder, uint32_t shape)
{
    if (shape == SITE_NONE || builder->shapes[shape].count < 2)
        return NULL;
    if (!builder->lines[shape]) {
        Shape points = {0};
        ARRAY_SORT(&builder->shapes[shape], compare_shape_points);
        ARRAY_EACH (point, &builder->shapes[shape])
            ARRAY_PUSH(&points, point->at);
        builder->lines[shape] = add_line(builder->gtfs, points);
    }
    return builder->lines[shape];
}

static void add_pattern(Builder *builder, const TripRows *rows)
{
    Gtfs *gtfs = builder->gtfs;
    GtfsPattern pattern = {.route = rows->route,
                           .direction = rows->direction,
                           .along_m = g_new0(double, rows->stop_times.count),
                           .line = line_of_shape(builder, rows->shape)};
    Shape visited = {0};
    ARRAY_EACH (row, &rows->stop_times) {
        ARRAY_PUSH(&pattern.stops, row->stop);
        ARRAY_PUSH(&visited, gtfs->stops.items[row->stop].at);
    }
    pattern.surveyed =
        pattern.line && line_place_in_order(pattern.line, &visited, STOP_REACH_M, pattern.along_m);
    if (pattern.surveyed) {
        ARRAY_CLEAR(&visited);
    } else {
        pattern.along_m[0] = 0;
        for (size_t i = 1; i < visited.count; i++)
            pattern.along_m[i] =
                pattern.along_m[i - 1] + point_distance_m(visited.items[i - 1], visited.items[i]);
        pattern.line = add_line(gtfs, visited);
    }
    ARRAY_PUSH(&gtfs->patterns, pattern);
}

static uint32_t pattern_of(Builder *builder, const TripRows *rows)
{
    Indices words = {0};
    ARRAY_PUSH(&words, 2 * rows->route + rows->direction);
    ARRAY_PUSH(&words, rows->shape);
    ARRAY_EACH (row, &rows->stop_times)
        ARRAY_PUSH(&words, row->stop);
    g_autoptr(GBytes) key = g_bytes_new_take(words.items, words.count * sizeof *words.items);

    void *index = NULL;
    if (!g_hash_table_lookup_extended(builder->patterns, key, NULL, &index)) {
        index = GSIZE_TO_POINTER(builder->gtfs->patterns.count);
        g_hash_table_insert(builder->patterns, g_steal_pointer(&key), index);
        add_pattern(builder, rows);
    }
    return GPOINTER_TO_UINT(index);
}

static bool check_stop_times(const TripRows *rows, Error *error)
{
    const StopTime *first = rows->stop_times.items, *last = &ARRAY_LAST(&rows->stop_times);
    if (first->departure_s == GTFS_NO_TIME || last->arrival_s == GTFS_NO_TIME)
        return error_set(error, "its first and last stops must have times");
    int32_t left_s = first->departure_s;
    for (const StopTime *row = first + 1; row <= last; row++) {
        if (row->sequence == row[-1].sequence)
            return error_set(error, "stop_sequence %u is given twice", row->sequence);
        if (row->arrival_s != GTFS_NO_TIME && row->arrival_s < left_s)
            return error_set(error,
                             "its time goes back at stop_sequence %u; after midnight, hours go on "
                             "from 24",
                             row->sequence);
        left_s = MAX(left_s, row->departure_s);
    }
    return true;
}

/* Stops without times get them in proportion to distance. */
static void add_calls(Gtfs *gtfs, const StopTime *rows, const GtfsPattern *pattern)
{
    const double *along_m = pattern->along_m;
    for (size_t i = 0, before = 0, after = 0; i < pattern->stops.count; i++) {
        GtfsCall call = {rows[i].sequence, (float)(rows[i].arrival_s - rows->departure_s),
                         (float)(rows[i].departure_s - rows->departure_s)};
        while (after < i || rows[after].arrival_s == GTFS_NO_TIME)
            after++;
        if (after == i) {
            before = i;
        } else {
            double share =
                (along_m[i] - along_m[before]) / fmax(along_m[after] - along_m[before], 1);
            call.arrival_s = call.departure_s =
                (float)(rows[before].departure_s - rows->departure_s +
                        share * (rows[after].arrival_s - rows[before].departure_s));
        }
        ARRAY_PUSH(&gtfs->calls, call);
    }
}

static bool add_runs(Gtfs *gtfs, uint32_t index, TripRows *rows, Error *error)
{
    GtfsTrip *trip = &gtfs->trips.items[index];
    trip->by_frequency = rows->frequencies.count > 0;
    trip->first_run = (uint32_t)gtfs->runs.count;
    if (!trip->by_frequency)
        ARRAY_PUSH(&gtfs->runs, (GtfsRun){index, rows->stop_times.items[0].departure_s});

    ARRAY_SORT(&rows->frequencies, compare_frequencies);
    int32_t latest_s = -1;
    ARRAY_EACH (each, &rows->frequencies) {
        if (each->start_s <= latest_s)
            return error_set(error, "its rows in frequencies.txt overlap");
        for (int32_t start_s = each->start_s; start_s < each->end_s; start_s += each->headway_s)
            ARRAY_PUSH(&gtfs->runs, (GtfsRun){index, latest_s = start_s});
    }
    trip->run_count = (uint32_t)gtfs->runs.count - trip->first_run;
    return gtfs->runs.count <= GTFS_MAX_RUNS ||
           error_set(error, "the feed is over the limit of %d departures", GTFS_MAX_RUNS);
}

static bool build_trip(Builder *builder, uint32_t index, TripRows *rows, Error *error)
{
    Gtfs *gtfs = builder->gtfs;
    if (rows->stop_times.count < 2)
        return true;
    ARRAY_SORT(&rows->stop_times, compare_stop_times);
    if (!check_stop_times(rows, error))
        return false;
    GtfsTrip *trip = &gtfs->trips.items[index];
    trip->pattern = pattern_of(builder, rows);
    trip->calls = gtfs->calls.items + gtfs->calls.count;
    add_calls(gtfs, rows->stop_times.items, &gtfs->patterns.items[trip->pattern]);
    return add_runs(gtfs, index, rows, error);
}

bool gtfs_build_trips(Gtfs *gtfs, TripRows *trips, ShapeRows *shapes, size_t shape_count,
                      Error *error)
{
    /* Trips point into the calls, which therefore must not move. */
    size_t calls = 0;
    for (size_t i = 0; i < gtfs->trips.count; i++)
        calls += trips[i].stop_times.count;
    ARRAY_RESERVE(&gtfs->calls, calls);

    g_autofree const Line **lines = g_new0(const Line *, shape_count);
    g_autoptr(GHashTable) patterns =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Builder builder = {gtfs, shapes, lines, patterns};
    for (uint32_t i = 0; i < gtfs->trips.count; i++)
        if (!build_trip(&builder, i, &trips[i], error))
            return error_prefix(error, "stop_times.txt: trip \"%s\"", gtfs->trips.items[i].id);
    return gtfs->runs.count || error_set(error, "stop_times.txt: no trip has two stops");
}
