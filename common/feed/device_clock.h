/*
 * Judges a device's clock by when its readings arrive. An old date alone proves nothing, since a
 * backlog has those too. But a backlog comes in a burst, and a wrong clock keeps pace.
 */
#pragma once

#include "feed/reading.h"

/* Watches for values that keep changing under one timestamp. A zeroed one has seen nothing. */
typedef struct {
    double stamp_s, arrival_s, value;
    unsigned changes;
} Stall;

/* Whether the clock has stopped. `reading` is dated, and not retained. */
bool stall_observe(Stall *stall, const Reading *reading, double interval_s);

/* A clock may be this far ahead and still count as right. */
#define CLOCK_TOLERANCE_S 60.0

typedef enum { CLOCK_RIGHT, CLOCK_STOPPED, CLOCK_AHEAD, CLOCK_BEHIND } ClockFault;

/* A zeroed one has seen nothing. */
typedef struct {
    ClockFault fault;
    Stall stall;
    double correction_s; /* added to its times while it is ahead or behind */
    struct {
        double since_s, lag_s;
        unsigned readings;
    } pace; /* the newest run of readings that all lag alike */
} DeviceClock;

/* When a dated reading was really taken. */
double device_clock_date(DeviceClock *clock, const Reading *reading, double interval_s);
