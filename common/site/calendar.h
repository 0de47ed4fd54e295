/* A site's declared opening hours and special days. With none declared, it is always open. */
#pragma once

#include "base/array.h"
#include "base/json.h"
#include "base/time.h"

typedef struct {
    double opens_s, closes_s; /* on the local clock; closes_s passes 24 h for a night's opening */
} OpeningHours;

typedef struct {
    int32_t day;
    OpeningHours hours;
    int like_weekday; /* whose usual demand the day follows; 0 is Monday */
    double demand;    /* a factor on that */
} CalendarDay;

typedef struct {
    GTimeZone *zone;
    OpeningHours weekly[WEEK_DAYS];
    ARRAY(CalendarDay) special; /* by day */
} Calendar;

/* Reads `timezone`, `hours` and `calendar` of a site file. Clear it even after a failure. */
bool calendar_read(Calendar *calendar, const cJSON *site, Error *error);
void calendar_clear(Calendar *calendar);

CalendarDay calendar_day(const Calendar *calendar, int32_t day);
bool calendar_is_special(const Calendar *calendar, int32_t day);
bool calendar_is_open(const Calendar *calendar, double time_s);

/* When the opening that holds `time_s` ends: `time_s` if closed, INFINITY if not within a day. */
double calendar_closes_s(const Calendar *calendar, double time_s);
