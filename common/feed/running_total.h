/*
 * Turns a device's running total into the people who passed. A total that falls, or that rises
 * faster than people can pass, is held in doubt until the next one shows what happened: a glitch,
 * a reset, a wrap, or a new starting point.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double value, time_s;
} TotalMark;

/* A zeroed one has seen nothing. */
typedef struct {
    bool started, in_doubt;
    TotalMark counted; /* everyone up to here has been reported */
    TotalMark doubtful;
    int64_t epoch;
    double before_reset;  /* in case the old total comes back... */
    unsigned return_wait; /* ...within this many more readings */
} RunningTotal;

typedef struct {
    double per_s;
    double least_s; /* totals that are closer together are judged as if this far apart */
} PassingLimit;

/* What one call found out: none, one or two stretches of time, in order. */
typedef struct {
    struct {
        double people, from_s, to_s;
    } stretches[2];
    unsigned count;
    bool reset;      /* the count went on from a new starting point... */
    double from, to; /* ...after this change */
} TotalNews;

/* Marks come in order of time. `epoch` is a Reading's. */
TotalNews running_total_add(RunningTotal *total, TotalMark mark, int64_t epoch, PassingLimit limit);

/* Believes a fall to near zero for which no further total has come. */
TotalNews running_total_settle(RunningTotal *total, PassingLimit limit);

/* The newest that it was given, of one that has started. */
static inline TotalMark running_total_newest(const RunningTotal *total)
{
    return total->in_doubt ? total->doubtful : total->counted;
}
