/* History on a regular grid of ticks, where a missing value is NAN. */
#pragma once

#include "feed/observation.h"

typedef struct {
    double start_s, tick_s;
    size_t ticks;
} Grid;

/* The grid of whole ticks since 1970 that spans two times. Ticks grow if there would be millions.
 */
Grid grid_spanning(double from_s, double to_s, double tick_s);

static inline double grid_middle_s(Grid grid, size_t tick)
{
    return grid.start_s + ((double)tick + 0.5) * grid.tick_s;
}

/* The tick that holds a time, or grid.ticks if none does. */
size_t grid_tick_of(Grid grid, double time_s);

/* A series of NAN, freed with g_free. */
float *grid_new_series(Grid grid);

/*
 * One series for each of the site's sensors, end to end: the people counted in each tick, or the
 * mean level. A tick that the readings cover in part is scaled up, and under half is missing.
 */
float *grid_of_readings(Grid grid, const Site *site, const Observations *counts);

/* Over the ticks at which both are known. `other` may be NULL. */
double grid_sum_where(Grid grid, const float *series, const float *other);
