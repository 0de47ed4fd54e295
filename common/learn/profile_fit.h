/* The usual arrivals at each gate by weekday and local time, learnt from a history of them. */
#pragma once

#include "learn/demand.h"
#include "learn/grid.h"

/*
 * `arrivals` is [gate][tick], with some value known for every gate. It chooses the length of a
 * slot, and sets the usual rates. Gaps, odd days and declared special days do not move them.
 */
void profile_fit(Demand *demand, Grid grid, const float *arrivals);
