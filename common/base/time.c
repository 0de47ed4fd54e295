#include "base/time.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

TimeText time_format(double time_s)
{
    int64_t total_ms = llround(time_s * 1000);
    time_t whole_s = (time_t)(total_ms / 1000);
    struct tm utc;
    gmtime_r(&whole_s, &utc);

    TimeText out;
    size_t length = strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S", &utc);
    if (total_ms % 1000)
        snprintf(out.text + length, sizeof out.text - length, ".%03dZ", (int)(total_ms % 1000));
    else
        g_strlcpy(out.text + length, "Z", sizeof out.text - length);
    return out;
}

bool time_parse(const char *text, GTimeZone *zone, double *time_s)
{
    g_autoptr(GDateTime) parsed = g_date_time_new_from_iso8601(text, zone);
    if (!parsed)
        return false;
    *time_s = (double)g_date_time_to_unix(parsed) +
              round(g_date_time_get_microsecond(parsed) / 1000.0) / 1000;
    return *time_s >= 0 && *time_s < TIME_MAX_S;
}

bool time_parse_duration(const char *text, double *duration_s)
{
    static const char units[] = "smhd";
    static const double unit_s[] = {1, MINUTE_S, HOUR_S, DAY_S};

    char *end = NULL;
    *duration_s = g_ascii_strtod(text, &end);
    if (end == text)
        return false;
    if (*end) {
        const char *unit = strchr(units, *end);
        if (!unit || end[1])
            return false;
        *duration_s *= unit_s[unit - units];
    }
    return *duration_s >= 0 && *duration_s < TIME_MAX_S;
}

bool time_parse_day(const char *text, int32_t *day)
{
    g_autofree char *midnight = g_strconcat(text, "T00:00:00Z", NULL);
    double time_s = 0;
    if (strlen(text) != strlen("YYYY-MM-DD") || !time_parse(midnight, NULL, &time_s))
        return false;
    *day = (int32_t)(time_s / DAY_S);
    return true;
}

int time_weekday(int32_t day)
{
    const int thursday = 3; /* 1970-01-01 */
    return (day % WEEK_DAYS + WEEK_DAYS + thursday) % WEEK_DAYS;
}

LocalTime time_to_local(GTimeZone *zone, double time_s)
{
    int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, (gint64)floor(time_s));
    double clock_s = time_s + g_time_zone_get_offset(zone, interval);
    int32_t day = (int32_t)floor(clock_s / DAY_S);
    return (LocalTime){day, time_weekday(day), clock_s - (double)day * DAY_S};
}

double time_from_local(GTimeZone *zone, int32_t day, double second_s)
{
    gint64 clock_s = (gint64)day * DAY_S + (gint64)floor(second_s);
    int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &clock_s);
    return (double)(clock_s - g_time_zone_get_offset(zone, interval)) + second_s - floor(second_s);
}
