#include "site/calendar.h"

#include <math.h>
#include <string.h>

static const char *const weekday_names[] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", NULL};

static bool read_hours(const cJSON *object, const char *key, OpeningHours *hours, Error *error)
{
    const char *text = NULL;
    if (!json_get_text(object, key, &text, error))
        return false;
    if (!text)
        return true;
    if (strcmp(text, "closed") == 0) {
        *hours = (OpeningHours){0, 0};
        return true;
    }
    if (!g_regex_match_simple("^([01]\\d|2[0-3]):[0-5]\\d-(([01]\\d|2[0-3]):[0-5]\\d|24:00)$", text,
                              G_REGEX_DOLLAR_ENDONLY, 0))
        return error_set(error, "\"%s\" is \"%s\", but must be like \"09:00-18:00\", or \"closed\"",
                         key, text);
    hours->opens_s = strtod(text, NULL) * HOUR_S + strtod(text + 3, NULL) * MINUTE_S;
    hours->closes_s = strtod(text + 6, NULL) * HOUR_S + strtod(text + 9, NULL) * MINUTE_S;
    if (hours->closes_s <= hours->opens_s)
        hours->closes_s += DAY_S;
    return true;
}

static bool read_week(Calendar *calendar, const cJSON *week, Error *error)
{
    OpeningHours daily = {0, week ? 0 : DAY_S};
    if (week &&
        !(json_check_keys(week, JSON_KEYS("daily", "mon", "tue", "wed", "thu", "fri", "sat", "sun"),
                          error) &&
          read_hours(week, "daily", &daily, error)))
        return false;
    for (int weekday = 0; weekday < WEEK_DAYS; weekday++) {
        calendar->weekly[weekday] = daily;
        if (!read_hours(week, weekday_names[weekday], &calendar->weekly[weekday], error))
            return false;
    }
    return true;
}

static CalendarDay ordinary_day(const Calendar *calendar, int32_t day)
{
    return (CalendarDay){day, calendar->weekly[time_weekday(day)], time_weekday(day), 1};
}

static bool read_special_day(Calendar *calendar, const cJSON *item, Error *error)
{
    const char *date = "";
    const char *like = NULL;
    int32_t day = 0;
    if (!json_check_keys(item, JSON_KEYS("date", "name", "hours", "like", "demand"), error) ||
        !json_get_text(item, "date", &date, error) || !json_get_text(item, "like", &like, error))
        return false;
    if (!time_parse_day(date, &day))
        return error_set(error, "\"date\" is \"%s\", but must be like \"2026-12-25\"", date);

    CalendarDay special = ordinary_day(calendar, day);
    if (like) {
        if (!g_strv_contains(weekday_names, like))
            return error_set(error, "\"like\" is \"%s\", but must be a day such as \"sun\"", like);
        for (special.like_weekday = 0; strcmp(weekday_names[special.like_weekday], like) != 0;)
            special.like_weekday++;
        special.hours = calendar->weekly[special.like_weekday];
    }
    if (!read_hours(item, "hours", &special.hours, error) ||
        !json_get_number(item, "demand", 0, 100, &special.demand, error))
        return false;
    ARRAY_PUSH(&calendar->special, special);
    return true;
}

static int compare_days(const void *a, const void *b)
{
    return COMPARE(((const CalendarDay *)a)->day, ((const CalendarDay *)b)->day);
}

static bool read_special_days(Calendar *calendar, const cJSON *site, Error *error)
{
    const cJSON *days = NULL;
    const cJSON *item = NULL;
    if (!json_get_array(site, "calendar", &days, error))
        return false;
    cJSON_ArrayForEach (item, days)
        if (!read_special_day(calendar, item, error))
            return error_prefix(error, "calendar[%zu]", calendar->special.count);

    ARRAY_SORT(&calendar->special, compare_days);
    for (size_t i = 1; i < calendar->special.count; i++)
        if (calendar->special.items[i].day == calendar->special.items[i - 1].day)
            return error_set(error, "calendar: %.10s is given twice",
                             time_format((double)calendar->special.items[i].day * DAY_S).text);
    return true;
}

bool calendar_read(Calendar *calendar, const cJSON *site, Error *error)
{
    const char *name = "UTC";
    if (!json_get_text(site, "timezone", &name, error))
        return false;
    calendar->zone = time_find_zone(name, error);
    if (!calendar->zone)
        return error_prefix(error, "\"timezone\"");
    return (read_week(calendar, json_member(site, "hours"), error) ||
            error_prefix(error, "hours")) &&
           read_special_days(calendar, site, error);
}

void calendar_clear(Calendar *calendar)
{
    g_clear_pointer(&calendar->zone, g_time_zone_unref);
    ARRAY_CLEAR(&calendar->special);
}

static const CalendarDay *find_special(const Calendar *calendar, int32_t day)
{
    return calendar->special.count
               ? bsearch(&(CalendarDay){.day = day}, calendar->special.items,
                         calendar->special.count, sizeof(CalendarDay), compare_days)
               : NULL;
}

CalendarDay calendar_day(const Calendar *calendar, int32_t day)
{
    const CalendarDay *special = find_special(calendar, day);
    return special ? *special : ordinary_day(calendar, day);
}

bool calendar_is_special(const Calendar *calendar, int32_t day)
{
    return find_special(calendar, day) != NULL;
}

double calendar_closes_s(const Calendar *calendar, double time_s)
{
    /* Yesterday's opening may run into today, and today's into tomorrow's. */
    LocalTime now = time_to_local(calendar->zone, time_s);
    double until_s = now.second_s;
    for (int offset = -1; offset <= 1; offset++) {
        OpeningHours hours = calendar_day(calendar, now.day + offset).hours;
        double midnight_s = (double)offset * DAY_S;
        if (midnight_s + hours.opens_s <= until_s)
            until_s = fmax(until_s, hours.closes_s > 0 ? midnight_s + hours.closes_s : until_s);
    }
    if (until_s == now.second_s)
        return time_s;
    return until_s >= 2.0 * DAY_S ? INFINITY : time_from_local(calendar->zone, now.day, until_s);
}

bool calendar_is_open(const Calendar *calendar, double time_s)
{
    return calendar_closes_s(calendar, time_s) > time_s;
}
