/* The ways in which devices are known to misreport, each under default settings. */
#include <math.h>

#include "base/random.h"
#include "tests/support/rig.h"

#define TOTAL "{'topic': 'd', 'meaning': 'total', 'time': 't', 'value': 'n', 'reset': 'since'}"
#define NATIVE "throng/t/in/s"
#define MILESIGHT "{'preset': 'milesight-line', 'topic': 'd', 'direction': 'in'}"

static void send_count(Rig *rig, double time_s, double value)
{
    rig_send(rig, NATIVE, "{'time': '%s', 'value': %g}", time_format(time_s).text, value);
}

static void send_fix(Rig *rig, double time_s, int step)
{
    rig_send(rig, NATIVE, "{'time': '%s', 'track': 'p', 'lat': %.5f, 'lon': 13.4}",
             time_format(time_s).text, 52.5 + step * 1e-5);
}

static void send_total(Rig *rig, double total)
{
    rig_send(rig, "d", "{'t': %.3f, 'n': %.0f}", rig->now_s, total);
}

static void assert_spans_are_apart(const Rig *rig)
{
    double end_s = 0;
    ARRAY_EACH (told, &rig->told.list)
        if (!told->corrects) {
            ck_assert(told->span_s > 0 && told->time_s - told->span_s >= end_s - 1e-3);
            end_s = told->time_s;
        }
}

static const struct {
    double gap_s, totals[8], people;
    size_t resets;
} total_cases[] = {
    {60, {500, 510, 2, 6, -1}, 16, 1},               /* a reboot */
    {0.01, {500, 510, 2, 6, -1}, 16, 1},             /* the same, in a burst */
    {3, {3700, 0, 3704, -1}, 4, 0},                  /* a brief zero */
    {3, {3700, 0, 0, 0, 3704, -1}, 4, 0},            /* a longer one */
    {3, {3700, 0, 1, 3704, -1}, 4, 1},               /* that counts before it remembers */
    {600, {3700, 0, 3704, 3710, -1}, 10, 1},         /* from a slow link */
    {60, {524, 523, 526, -1}, 2, 0},                 /* a dip */
    {60, {524, 521, 522, 526, -1}, 2, 0},            /* that lasts */
    {60, {9000, 8800, 8805, 8810, -1}, 10, 1},       /* an old saved total */
    {60, {100, 4000000, 103, -1}, 3, 0},             /* a spike */
    {60, {0, 90000, 90004, -1}, 4, 1},               /* a false start */
    {60, {65530, 4, 9, -1}, 15, 1},                  /* a 16-bit wrap */
    {60, {30, 60, 90, 120, 30, 60, 125, -1}, 215, 1} /* a reset every few readings */
};

START_TEST(totals_count_each_person_once_across_restarts)
{
    g_autoptr(Rig) rig = rig_with_source("flow", TOTAL);
    for (const double *total = total_cases[_i].totals; *total >= 0; total++) {
        send_total(rig, *total);
        rig_restart(rig);
        rig_wait(rig, total_cases[_i].gap_s);
    }
    rig_wait(rig, 300);
    ck_assert_double_eq(rig_people(rig, "s"), total_cases[_i].people);
    ck_assert_uint_eq(feed_status(rig->feed, 0).resets, total_cases[_i].resets);
    assert_spans_are_apart(rig);
}

START_TEST(a_reset_is_logged_once)
{
    g_autoptr(Rig) rig = rig_with_source("flow", TOTAL);
    const double totals[] = {500, 510, 2, 6, 9};
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++, rig_wait(rig, 60))
        send_total(rig, totals[i]);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_RESET), 1);
    ck_assert_contains(rig->findings.items[0].text.message, "from 510 to 2");
}

START_TEST(a_night_of_silence_may_or_may_not_hide_a_reset)
{
    const double night_s = 380.0 * MINUTE_S;
    g_autoptr(Rig) rig = rig_with_source("flow", TOTAL);
    send_total(rig, 900);
    rig_wait(rig, night_s);
    send_total(rig, _i ? 3 : 903);
    rig_wait(rig, 180);
    ck_assert_uint_eq(rig->told.list.count, 1);
    ck_assert_double_eq(rig_last(rig)->value, 3);
    ck_assert_double_eq(rig_last(rig)->span_s, night_s);
}

START_TEST(a_declared_reset_needs_no_second_opinion)
{
    g_autoptr(Rig) rig = rig_with_source("flow", TOTAL);
    rig_send(rig, "d", "{'n': 4, 'since': 'monday'}");
    rig_wait(rig, 60);
    rig_send(rig, "d", "{'n': 5, 'since': 'tuesday'}");
    ck_assert_double_eq(rig_people(rig, "s"), 5);
}

START_TEST(totals_survive_any_mix_of_faults)
{
    Random random = random_stream(7, (uint64_t)_i);
    g_autoptr(Rig) rig = rig_with_source("flow", TOTAL);
    double total = 5000, people = 0;
    send_total(rig, total);
    for (int reading = 0; reading < 300; reading++) {
        rig_wait(rig, 1 + 40 * random_uniform(&random));
        double passed = 1 + random_below(&random, 20);
        uint32_t fault = random_below(&random, 12);
        if (fault == 0 && total > 400)
            total = 0;
        else if (fault <= 2 && total > 400)
            send_total(rig, fault == 1 ? 0 : total - 2);
        else if (fault == 3)
            rig_send(rig, "d", "{'t': %.3f, 'n': %.0f}", rig->now_s - 100, fmax(total - 30, 0));
        else if (fault == 4)
            rig_restart(rig);
        rig_wait(rig, 1);
        send_total(rig, total += passed);
        send_total(rig, total);
        people += passed;
    }
    rig_wait(rig, 300);
    ck_assert_double_eq(rig_people(rig, "s"), people);
    assert_spans_are_apart(rig);
}

START_TEST(triggers_and_the_periodic_report_are_not_added_up)
{
    g_autoptr(Rig) rig = rig_with_source("flow", MILESIGHT);
    for (int i = 0; i < 3; i++, rig_wait(rig, 20))
        rig_send(rig, "d", "{'line_trigger_data': [{'line': 1, 'in': 1, 'out': 0}]}");
    rig_send(rig, "d",
             "{'line_periodic_data': [{'line': 1, 'in': 3, 'out': 9}], 'line_total_data': "
             "[{'line': 1, 'in_counted': 80, 'capacity_counted': -7000}]}");
    ck_assert_double_eq(rig_people(rig, "s"), 3);
}

START_TEST(a_stopped_clock_loses_nobody)
{
    g_autoptr(Rig) rig = rig_with_source("flow", MILESIGHT);
    const int counts[] = {3, 5, 3, 4, 4, 5, 0, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++, rig_wait(rig, 60))
        for (int delivery = 0; delivery < 2; delivery++)
            rig_send(rig, "d",
                     "{'line_periodic_data': [{'line': 1, 'in': %d}], 'time_info': {'start_time': "
                     "'2026-05-01T10:00:00+02:00', 'end_time': '2026-05-01T10:00:00+02:00'}}",
                     counts[i]);
    ck_assert_double_eq(rig_people(rig, "s"), 27);
    ck_assert_double_eq(rig_last(rig)->time_s, rig->now_s - 60);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_CLOCK_FAULT), 1);
    ck_assert(feed_status(rig->feed, 0).clock_fault);
}

START_TEST(retained_replays_add_nobody)
{
    g_autoptr(Rig) rig = rig_with_source("flow", "null");
    rig_send(rig, NATIVE, "5");
    rig->retained = true;
    for (int restart = 0; restart < 3; restart++) {
        rig_wait(rig, 100);
        rig_restart(rig);
        rig_send(rig, NATIVE, "5");
    }
    ck_assert_double_eq(rig_people(rig, "s"), 5);
    ck_assert_double_eq(feed_status(rig->feed, 0).heard_s, RIG_START_S);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_RETAINED), 3);
}

START_TEST(a_retained_level_is_only_a_first_guess)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "{'topic': 'd', 'on_change': true}");
    rig->retained = true;
    rig_send(rig, "d", "7");
    ck_assert_double_eq(rig_last(rig)->value, 7);
    ck_assert(isnan(feed_status(rig->feed, 0).heard_s));
    rig_send(rig, "d", "90");
    rig_wait(rig, 200);
    ck_assert_double_eq(rig_last(rig)->value, 7);
}

START_TEST(interleaved_duplicates_count_once)
{
    g_autoptr(Rig) rig = rig_with_source("position", "{'preset': 'owntracks'}");
    const int ages_s[] = {200, 100, 200, 100, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(ages_s); i++)
        rig_send(rig, "owntracks/u/d",
                 "{'_type': 'location', 't': '%zu', 'lat': 52.5, 'lon': 13.4, 'tst': %.0f}", i,
                 rig->now_s - ages_s[i]);
    ck_assert_uint_eq(rig->told.list.count, 2);
}

START_TEST(a_changed_count_replaces_the_earlier_one)
{
    g_autoptr(Rig) rig = rig_with_source("flow", "null");
    send_count(rig, RIG_START_S - 60, 8);
    send_count(rig, RIG_START_S, 1);
    send_count(rig, RIG_START_S - 60, 10);
    send_count(rig, RIG_START_S - 60, 8);
    ck_assert_double_eq(rig_people(rig, "s"), 11);
    observations_sort(&rig->told);
    ck_assert_uint_eq(observations_drop_repeats(&rig->told).changed, 1);
    ck_assert_uint_eq(rig->told.list.count, 2);
    ck_assert_double_eq(rig->told.list.items[0].value, 10);
}

START_TEST(equal_undated_counts_are_different_people)
{
    g_autoptr(Rig) rig = rig_with_source("flow", "null");
    const double gaps_s[] = {0, 0.01, 0, 7, 60, 500, 2, 61};
    for (size_t i = 0; i < G_N_ELEMENTS(gaps_s); i++) {
        rig_send(rig, NATIVE, "1");
        rig_wait(rig, gaps_s[i]);
    }
    ck_assert_double_eq(rig_people(rig, "s"), 8);
    assert_spans_are_apart(rig);
}

START_TEST(crossings_that_share_a_time_are_told_apart_by_id)
{
    g_autoptr(Rig) rig =
        rig_with_source("flow", "{'topic': 'd', 'meaning': 'crossing', 'time': 't', 'id': 'n'}");
    const int ids[] = {1, 2, 1, 3, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++)
        rig_send(rig, "d", "{'t': %.0f, 'n': %d}", rig->now_s, ids[i]);
    rig_wait(rig, 600);
    ck_assert_double_eq(rig_people(rig, "s"), 3);
    ck_assert_double_eq(rig_last(rig)->value, 0);
    ck_assert_double_ge(rig_last(rig)->time_s, rig->now_s - 60);
    assert_spans_are_apart(rig);
}

START_TEST(a_backlog_of_crossings_lands_in_its_own_minutes)
{
    g_autoptr(Rig) rig =
        rig_with_source("flow", "{'topic': 'd', 'meaning': 'crossing', 'time': 't'}");
    rig_send(rig, "d", "{'t': %.0f}", rig->now_s);
    rig_wait(rig, 1800);
    for (int person = 1; person <= 180; person++)
        rig_send(rig, "d", "{'t': %.0f}", RIG_START_S + person * 10);
    rig_wait(rig, 120);
    ck_assert_double_eq(rig_people(rig, "s"), 181);
    ARRAY_EACH (told, &rig->told.list)
        ck_assert_double_le(told->value, 13);
}

START_TEST(a_request_and_its_stored_copy_count_once)
{
    const char *topic = "v1.1/Datastreams(4)/Observations";
    g_autoptr(Rig) rig =
        rig_with_source("flow", "{'preset': 'sensorthings', 'datastream': 4, 'meaning': 'count'}");
    rig_send(rig, topic, "{'result': 8}");
    rig_send(rig, topic, "{'@iot.id': 1, 'result': 8, 'phenomenonTime': '2026-05-01T08:00:00Z'}");
    ck_assert_double_eq(rig_people(rig, "s"), 8);
}

START_TEST(a_live_position_never_goes_back_in_time)
{
    g_autoptr(Rig) rig = rig_with_source("position", "null");
    const int minutes[] = {0, 30, 1, 31, 2};
    rig_wait(rig, 31.0 * MINUTE_S);
    for (int i = 0; i < 5; i++)
        send_fix(rig, RIG_START_S + minutes[i] * MINUTE_S, i);
    ck_assert_uint_eq(rig->told.list.count, 3);
    ck_assert_double_eq(rig_last(rig)->time_s, rig->now_s);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_SUPERSEDED), 2);
}

START_TEST(a_backlog_of_counts_keeps_its_times)
{
    g_autoptr(Rig) rig = rig_with_source("flow", "null");
    for (int minute = 0; minute < 300; minute++, rig_wait(rig, 0.5)) {
        double time_s = RIG_START_S - DAY_S + minute * MINUTE_S;
        send_count(rig, time_s, 10);
        ck_assert_double_eq(rig_last(rig)->time_s, time_s);
    }
    ck_assert_uint_eq(rig->findings.count, 0);
}

START_TEST(silence_from_a_change_only_source_means_unchanged)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "{'preset': 'frigate', 'zone': 'z'}");
    rig_send(rig, "frigate/z/person", "2");
    rig_wait(rig, HOUR_S);
    ck_assert_uint_eq(rig->told.list.count, 60);
    ck_assert_double_eq(rig_people(rig, "s"), 2 * 60);
}

START_TEST(an_outage_makes_a_change_only_level_unknown)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "{'preset': 'frigate', 'zone': 'z'}");
    rig_send(rig, "frigate/z/person", "2");
    if (_i == 0) {
        rig_send(rig, "frigate/available", "offline");
        ck_assert(feed_status(rig->feed, 0).offline);
        rig_send(rig, "frigate/available", "online");
    } else {
        rig->now_s += HOUR_S; /* we were the ones who were away */
    }
    rig_wait(rig, HOUR_S);
    ck_assert_uint_eq(rig->told.list.count, 1);
    rig_send(rig, "frigate/z/person", "1");
    rig_wait(rig, 100);
    ck_assert_double_eq(rig_people(rig, "s"), 2 + 1 + 1);
}

START_TEST(repeats_several_times_a_second_become_about_one_an_interval)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "{'preset': 'meraki', 'serial': 'Q'}");
    for (int i = 0; i < 5 * 600; i++, rig_wait(rig, 0.2))
        rig_send(rig, "/merakimv/Q/0", "{'ts': %.0f, 'counts': {'person': %d}}", rig->now_s * 1000,
                 8 + i % 2);
    ck_assert_near((double)rig->told.list.count, 12, 2);
    rig_wait(rig, 1);
    rig_send(rig, "/merakimv/Q/0", "{'ts': %.0f, 'counts': {'person': 60}}", rig->now_s * 1000);
    ck_assert_double_eq(rig_last(rig)->value, 60);
}

static const double skews_s[] = {-7168.0 * DAY_S, -RIG_START_S + 100, -HOUR_S,
                                 -3.0 * DAY_S,    2.0 * HOUR_S,       365.0 * DAY_S};

START_TEST(a_wrong_clock_is_shown_and_corrected_until_it_is_set)
{
    g_autoptr(Rig) rig = rig_with_source("position", "null");
    for (int i = 0; i < 10; i++, rig_wait(rig, 30)) {
        send_fix(rig, rig->now_s + skews_s[_i], i);
        if (i >= 2)
            ck_assert_near(rig_last(rig)->time_s, rig->now_s, 0.01);
    }
    ck_assert_near(feed_status(rig->feed, 0).skew_s, skews_s[_i], 0.01);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_CLOCK_FAULT), 1);
    send_fix(rig, rig->now_s - 2, 10);
    ck_assert_double_eq(rig_last(rig)->time_s, rig->now_s - 2);
    ck_assert(!feed_status(rig->feed, 0).clock_fault);
}

START_TEST(one_future_date_does_not_make_later_fixes_look_old)
{
    g_autoptr(Rig) rig = rig_with_source("position", "null");
    send_fix(rig, rig->now_s + 365.0 * DAY_S, 0);
    rig_wait(rig, 30);
    send_fix(rig, rig->now_s - 1, 1);
    ck_assert_uint_eq(rig->told.list.count, 2);
    ck_assert_double_eq(rig_last(rig)->time_s, rig->now_s - 1);
}

START_TEST(a_source_can_go_by_arrival)
{
    g_autoptr(Rig) rig = rig_with_source(
        "occupancy", "{'topic': 'd', 'time': 't', 'value': 'n', 'clock': 'arrival'}");
    rig_send(rig, "d", "{'t': %.0f, 'n': 3}", rig->now_s - 900);
    ck_assert_double_eq(rig_last(rig)->time_s, rig->now_s);
    ck_assert_double_eq(feed_status(rig->feed, 0).skew_s, -900);
}

START_TEST(the_repeated_hour_holds_two_bins)
{
    static const char *const offsets[][2] = {{"+02:00", "+01:00"}, {"", ""}};
    g_autoptr(Rig) rig = rig_with_source("flow", "null");
    double first_s = test_time_s("2026-10-25T00:30:00Z");
    for (int bin = 0; bin < 2; bin++) {
        rig->now_s = first_s + bin * HOUR_S + 900;
        rig_send(rig, NATIVE, "{'time': '2026-10-25T02:30:00%s', 'value': 6}", offsets[_i][bin]);
        ck_assert_double_eq(rig_last(rig)->time_s, first_s + bin * HOUR_S);
    }
    ck_assert_double_eq(rig_people(rig, "s"), 12);
}

START_TEST(the_data_clock_trusts_dates_and_an_export_keeps_every_reading)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "{'topic': 'd'}");
    Error error;
    g_autoptr(Feed) feed =
        feed_create(rig->site, (FeedOptions){.data_clock = true, .every_reading = true}, &error);
    g_auto(Observations) told = {0};
    for (int i = 0; i < 10; i++) {
        Reading level = {READING_LEVEL, 0, SITE_NONE, RIG_START_S, RIG_START_S + DAY_S + i / 8.0,
                         .value = 4};
        feed_accept(feed, &level, &told, &rig->findings);
        ck_assert_double_eq(ARRAY_LAST(&told.list).time_s, level.time_s);
    }
}

TEST_SUITE(feed, tests)
{
    tcase_add_loop_test(tests, totals_count_each_person_once_across_restarts, 0,
                        G_N_ELEMENTS(total_cases));
    tcase_add_test(tests, a_reset_is_logged_once);
    tcase_add_loop_test(tests, a_night_of_silence_may_or_may_not_hide_a_reset, 0, 2);
    tcase_add_test(tests, a_declared_reset_needs_no_second_opinion);
    tcase_add_loop_test(tests, totals_survive_any_mix_of_faults, 0, 10);
    tcase_add_test(tests, triggers_and_the_periodic_report_are_not_added_up);
    tcase_add_test(tests, a_stopped_clock_loses_nobody);
    tcase_add_test(tests, retained_replays_add_nobody);
    tcase_add_test(tests, a_retained_level_is_only_a_first_guess);
    tcase_add_test(tests, interleaved_duplicates_count_once);
    tcase_add_test(tests, a_changed_count_replaces_the_earlier_one);
    tcase_add_test(tests, equal_undated_counts_are_different_people);
    tcase_add_test(tests, crossings_that_share_a_time_are_told_apart_by_id);
    tcase_add_test(tests, a_backlog_of_crossings_lands_in_its_own_minutes);
    tcase_add_test(tests, a_request_and_its_stored_copy_count_once);
    tcase_add_test(tests, a_live_position_never_goes_back_in_time);
    tcase_add_test(tests, a_backlog_of_counts_keeps_its_times);
    tcase_add_test(tests, silence_from_a_change_only_source_means_unchanged);
    tcase_add_loop_test(tests, an_outage_makes_a_change_only_level_unknown, 0, 2);
    tcase_add_test(tests, repeats_several_times_a_second_become_about_one_an_interval);
    tcase_add_loop_test(tests, a_wrong_clock_is_shown_and_corrected_until_it_is_set, 0,
                        G_N_ELEMENTS(skews_s));
    tcase_add_test(tests, one_future_date_does_not_make_later_fixes_look_old);
    tcase_add_test(tests, a_source_can_go_by_arrival);
    tcase_add_loop_test(tests, the_repeated_hour_holds_two_bins, 0, 2);
    tcase_add_test(tests, the_data_clock_trusts_dates_and_an_export_keeps_every_reading);
}
