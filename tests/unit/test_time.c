#include <math.h>

#include "base/random.h"
#include "base/written_time.h"
#include "tests/support/support.h"

#define NOON_S 1781524800.0 /* 2026-06-15T12:00:00Z, a Monday */

static const char *const noons[] = {
    "2026-06-15T12:00:00Z",
    "2026-06-15t12:00:00z",
    "2026-06-15T14:00:00+02:00",
    "2026-06-15T08:00:00-0400",
    "2026-06-15 17:30 +05:30",
    "2026-06-15 13:00:00+01",
    "2026-06-15T12:00:00.000000000-00:00",
    "20260615T120000Z",
    "2026/6/15 12:00 UTC",
    "15.06.2026 14:00",
    "15-Jun-26 2:00 PM",
    "15 JUNE 2026, 2pm",
    "Monday, June 15th, 2026 2:00:00\u202fp.m.",
    "Mon, 15 Jun 2026 12:00:00 GMT",
};

START_TEST(one_moment_has_many_spellings)
{
    g_autoptr(GTimeZone) paris = g_time_zone_new_identifier("Europe/Paris");
    double time_s = 0;
    ck_assert_msg(time_parse(noons[_i], paris, &time_s), "%s", noons[_i]);
    ck_assert_double_eq(time_s, NOON_S);
}

static const char *const not_times[] = {
    "",
    "12:00Z",
    "2026-06-15",
    "2026-06-15T12:00:00", /* with no zone to take it in */
    "2026-02-29T12:00Z",
    "2026-13-01T12:00Z",
    "2026-06-15T24:01Z",
    "2026-06-15T12:60Z",
    "2026-06-15 13:00 PM UTC",
    "2026-06-15T12:00+2:",
    "2026-06-15T12:00Zx",
    "2026-06-1512:00Z",
    "01/02/2026 12:00Z",
    "1969-12-31T23:59:59Z",
    "9999-01-01T00:00Z",
};

START_TEST(what_is_impossible_or_in_doubt_is_refused)
{
    double time_s = 0;
    ck_assert_msg(!time_parse(not_times[_i], NULL, &time_s), "%s", not_times[_i]);
}

START_TEST(the_order_of_day_and_month_is_the_callers)
{
    WrittenTime by_day, by_month;
    ck_assert(written_time_read("01/02/70", DATE_ORDER_DAY_FIRST, &by_day));
    ck_assert(written_time_read("01/02/70", DATE_ORDER_MONTH_FIRST, &by_month));
    ck_assert(by_day.day == 31 && by_month.day == 1 && !by_day.has_clock);
    ck_assert(written_time_read("12:30 am", DATE_ORDER_UNKNOWN, &by_day));
    ck_assert(!by_day.has_date && by_day.second_s == 1800);
}

START_TEST(what_is_formatted_parses_back)
{
    Random random = random_stream(1, 0);
    for (int i = 0; i < 5000; i++) {
        double time_s = floor(random_uniform(&random) * TIME_MAX_S * 1000) / 1000, parsed_s = 0;
        if (!time_parse(time_format(time_s).text, NULL, &parsed_s) ||
            fabs(parsed_s - time_s) > 1e-5)
            ck_abort_msg("%s", time_format(time_s).text);
    }
}

START_TEST(every_moment_is_an_occurrence_of_its_local_time)
{
    static const char *const zones[] = {"Europe/Berlin", "Australia/Lord_Howe", "America/Santiago",
                                        "Europe/Dublin"};
    Error error;
    g_autoptr(GTimeZone) zone = time_find_zone(zones[_i], &error);
    int repeated = 0;
    for (int step = 0; step < 365 * 48; step++) {
        double time_s = NOON_S + step * 1800.0;
        LocalTime local = time_to_local(zone, time_s);
        Occurrences at = time_occurrences(zone, local.day, local.second_s);
        if (at.skipped || time_nearer(at, time_s) != time_s)
            ck_abort_msg("%s", time_format(time_s).text);
        repeated += at.first_s != at.last_s;
    }
    ck_assert_int_eq(repeated, _i == 1 ? 2 : 4);
}

START_TEST(a_skipped_time_is_the_moment_of_the_change)
{
    Error error;
    g_autoptr(GTimeZone) berlin = time_find_zone("Europe/Berlin", &error);
    int32_t day = 0;
    ck_assert(time_parse_day("2026-03-29", &day));
    Occurrences at = time_occurrences(berlin, day, 2.5 * HOUR_S);
    ck_assert(at.skipped && at.first_s == test_time_s("2026-03-29T01:00:00Z"));
    ck_assert_int_eq(time_weekday(day), 6);
    ck_assert(!time_find_zone("CET1", &error) && !time_find_zone("/etc/localtime", &error));
}

START_TEST(unix_time_and_durations_come_in_several_units)
{
    double seconds = 0;
    for (int unit = 0; unit < 4; unit++)
        ck_assert(time_from_unix(NOON_S * pow(1000, unit), &seconds) && seconds == NOON_S);
    ck_assert(!time_from_unix(-1, &seconds) && !time_from_unix(1e30, &seconds));
    ck_assert(time_parse_duration("1.5h", &seconds) && seconds == 5400);
    ck_assert(time_parse_duration("90", &seconds) && seconds == 90);
    ck_assert(!time_parse_duration("-1s", &seconds) && !time_parse_duration("1ms", &seconds));
}

TEST_SUITE(time, tests)
{
    tcase_add_loop_test(tests, one_moment_has_many_spellings, 0, G_N_ELEMENTS(noons));
    tcase_add_loop_test(tests, what_is_impossible_or_in_doubt_is_refused, 0,
                        G_N_ELEMENTS(not_times));
    tcase_add_test(tests, the_order_of_day_and_month_is_the_callers);
    tcase_add_test(tests, what_is_formatted_parses_back);
    tcase_add_loop_test(tests, every_moment_is_an_occurrence_of_its_local_time, 0, 4);
    tcase_add_test(tests, a_skipped_time_is_the_moment_of_the_change);
    tcase_add_test(tests, unix_time_and_durations_come_in_several_units);
}
