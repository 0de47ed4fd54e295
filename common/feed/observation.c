#include "feed/observation.h"

void observations_add(Observations *observations, Observation observation)
{
    if (observation.track) {
        if (!observations->tracks)
            observations->tracks = g_string_chunk_new(4096);
        observation.track = g_string_chunk_insert_const(observations->tracks, observation.track);
    }
    ARRAY_PUSH(&observations->list, observation);
}

static int compare_times(const void *a, const void *b)
{
    return COMPARE(((const Observation *)a)->time_s, ((const Observation *)b)->time_s);
}

void observations_sort(Observations *observations)
{
    ARRAY_SORT(&observations->list, compare_times);
}

void observations_clear(Observations *observations)
{
    ARRAY_CLEAR(&observations->list);
    g_clear_pointer(&observations->tracks, g_string_chunk_free);
}

Point fix_point(Fix fix, Projection projection)
{
    return fix.geographic ? projection_to_point(projection, fix.y, fix.x) : (Point){fix.x, fix.y};
}
