/*
 * A small GTFS feed in the test's folder. Route "r" runs east along the equator past stops s0 to
 * s9, 500 m and 100 s apart, with stop_sequence 0 to 9. Trips t0, t1 and so on leave every ten
 * minutes from 08:00 UTC, every day of 2026. A test may write any file of it anew.
 */
#pragma once

#include "feed/observation.h"
#include "tests/support/support.h"

enum { BUS_STOPS = 10, BUS_TRIPS = 36, BUS_LINK_M = 500, BUS_LINK_S = 100, BUS_HEADWAY_S = 600 };

#define STOP_TIMES_HEADER "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"

void buses_write_feed(void);

/* `keys` go into the site file, each followed by a comma. Sensor 0 gives positions. */
Site *buses_site(const char *keys, const char *more_sensors);

/* "lat,lon", as a feed has it. The test does not free it. */
const char *buses_degrees(double x_m, double y_m);

Observation buses_fix(const char *track, double time_s, double x_m, double y_m);
