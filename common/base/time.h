/*
 * Times are seconds since 1970 UTC in a double, exact to well under a millisecond. Nothing here
 * reads a clock.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400, WEEK_DAYS = 7 };

/* Times outside 1970 to 2200 are refused wherever they come in. */
#define TIME_MAX_S 7258118400.0

/* Times that were reached by different sums are the same if they are this close. */
#define SAME_TIME_S 1e-3

typedef struct {
    char text[32];
} TimeText;

typedef struct {
    int32_t day;     /* local days since 1970-01-01 */
    int weekday;     /* 0 is Monday */
    double second_s; /* what the local clock shows, in seconds after midnight */
} LocalTime;

/* When a clock shows a given time. The two differ only in the hour that a clock change repeats. */
typedef struct {
    double first_s, last_s;
    bool skipped; /* a clock change leaves it out, and both are the moment of the change */
} Occurrences;

/* RFC 3339 in UTC, with milliseconds only where there are some. */
TimeText time_format(double time_s);

/*
 * A date and a time of day in any spelling that leaves no doubt, such as ISO 8601. One with no
 * offset is taken in `zone`, and refused if that is NULL.
 */
bool time_parse(const char *text, GTimeZone *zone, double *time_s);

/* The same, but where clocks went back, it picks the moment that is nearer to `near_s`. */
bool time_parse_near(const char *text, GTimeZone *zone, double near_s, double *time_s);

/* Unix time in seconds, or in milli-, micro- or nanoseconds, told apart by its size. */
bool time_from_unix(double number, double *time_s);

/* Seconds, or a number with s, m, h or d. Never negative. */
bool time_parse_duration(const char *text, double *duration_s);

/* YYYY-MM-DD, as days since 1970-01-01. */
bool time_parse_day(const char *text, int32_t *day);

/* By its IANA name, such as Europe/Paris. */
GTimeZone *time_find_zone(const char *name, Error *error);

int time_weekday(int32_t day);
LocalTime time_to_local(GTimeZone *zone, double time_s);

/* A clock time that a clock change skips becomes the moment of the change. */
double time_from_local(GTimeZone *zone, int32_t day, double second_s);

Occurrences time_occurrences(GTimeZone *zone, int32_t day, double second_s);

/* The later one if they are equally near. */
double time_nearer(Occurrences occurrences, double near_s);

static inline bool time_is_in_range(double time_s)
{
    return time_s >= 0 && time_s < TIME_MAX_S;
}
