/* The daemon in good weather: readings in, estimates out. */
#include <math.h>
#include <signal.h>

#include "tests/support/museum.h"

#define MORNING "2026-06-15T10:00:00Z"

static char *occupancy_rows(const char *table)
{
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    GString *kept = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        if (strstr(*line, ",occupancy,"))
            g_string_append_printf(kept, "%s\n", *line);
    return g_string_free(kept, false);
}

static double mean_in(const char *row)
{
    return g_ascii_strtod(strstr(row, ",occupancy,") + strlen(",occupancy,"), NULL);
}

static double mean_difference(const char *table, const char *other_table)
{
    g_autofree char *kept = occupancy_rows(table);
    g_autofree char *other_kept = occupancy_rows(other_table);
    g_auto(GStrv) rows = g_strsplit(g_strchomp(kept), "\n", -1);
    g_auto(GStrv) others = g_strsplit(g_strchomp(other_kept), "\n", -1);
    unsigned count = g_strv_length(rows);
    ck_assert_uint_gt(count, 100);
    ck_assert_uint_eq(g_strv_length(others), count);
    double sum = 0;
    for (unsigned i = 0; i < count; i++) {
        ck_assert_mem_eq(rows[i], others[i], (size_t)(strstr(rows[i], ",occupancy,") - rows[i]));
        sum += fabs(mean_in(rows[i]) - mean_in(others[i]));
    }
    return sum / count;
}

START_TEST(published_readings_give_the_estimates_of_a_replay)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    const char *readings = test_museum_readings(test_time_s(MORNING), 120);
    test_publish_at_once(broker, daemon, readings);
    test_await_messages(daemon, 360);
    test_daemon_stop(daemon);

    const char *site = test_path("museum.json");
    g_auto(Outcome) live = test_throng("export --db %s estimates", daemon->database);
    g_auto(Outcome) replay = test_throng("replay %s %s --members 32", site, readings);
    g_auto(Outcome) reseeded = test_throng("replay %s %s --members 32 --seed 1", site, readings);
    ck_assert_double_le(mean_difference(live.out, replay.out),
                        1.5 * mean_difference(reseeded.out, replay.out));
}
END_TEST

START_TEST(export_gives_every_reading_once_however_often_it_was_sent)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    const char *readings = test_museum_readings(test_time_s(MORNING), 20);
    test_publish_file(broker, readings);
    test_publish_file(broker, readings);
    test_await_messages(daemon, 120);
    ck_assert_double_eq(test_metric(daemon, "findings_total{cause=\"duplicate\"}"), 60);

    g_autofree char *sent = NULL;
    ck_assert(g_file_get_contents(readings, &sent, NULL, NULL));
    g_auto(Outcome) all = test_throng("export --db %s observations", daemon->database);
    ck_assert_str_eq(all.out, sent);
    g_auto(Outcome) part =
        test_throng("export --db %s observations --from 2026-06-15T10:20:00Z", daemon->database);
    ck_assert_str_eq(strchr(part.out, '\n'), strstr(sent, "\n2026-06-15T10:20:00Z"));
}
END_TEST

START_TEST(state_goes_out_on_mqtt_and_the_will_says_offline)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    test_publish_file(broker, test_museum_readings(test_time_s(MORNING), 10));
    test_await_messages(daemon, 30);

    const char *last = "\"made\":\"2026-06-15T10:10:00Z\",\"time\":\"2026-06-15T10:25:00Z\"";
    AWAIT(test_retained_holds(broker, "throng/museum/state", last));
    AWAIT(test_retained_holds(broker, "throng/museum/zones/back", "10:10:00Z"));
    AWAIT(test_retained_holds(broker, "throng/museum/zones/back",
                              "\"evidence\":\"measured\",\"evidence_age_s\":0"));
    AWAIT(test_retained_holds(broker, "throng/museum/ready", "{\"ready\":true}"));
    ck_assert(test_retained_holds(broker, "throng/museum/status", "online"));
    test_process_end(&daemon->process, _i ? SIGKILL : SIGTERM);
    AWAIT(test_retained_holds(broker, "throng/museum/status", "offline"));
}
END_TEST

START_TEST(bad_messages_are_counted_logged_sparingly_and_change_nothing)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    test_publish(broker, MUSEUM_IN "in", "{'time': '" MORNING "', 'value': 4}");
    test_await_messages(daemon, 1);
    double before = test_zone_value(daemon, "site", "mean");

    test_publish(broker, MUSEUM_IN "nobody", "1");
    for (int i = 0; i < 30; i++)
        test_publish(broker, MUSEUM_IN "in", "{'value': %d", i);
    test_await_messages(daemon, 32);
    ck_assert_double_eq(test_metric(daemon, "findings_total{cause=\"malformed\"}"), 30);
    ck_assert_double_eq(test_metric(daemon, "findings_total{cause=\"unmapped\"}"), 1);
    ck_assert_double_eq(test_metric(daemon, "readings_total"), 1);
    ck_assert_double_eq(test_zone_value(daemon, "site", "mean"), before);

    g_autofree char *log = test_process_log(&daemon->process);
    ck_assert_contains(log, MUSEUM_IN "nobody");
    g_auto(GStrv) parts = g_strsplit(log, "not valid JSON", -1);
    ck_assert_uint_eq(g_strv_length(parts) - 1, 10);
}
END_TEST

START_TEST(the_wall_clock_steps_the_twin_and_dates_bare_numbers)
{
    test_museum("'step_s': 60", "'step_s': 0.2");
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "");
    double first_s = test_state_time_s(daemon);
    ck_assert_near(first_s, (double)g_get_real_time() / 1e6, TEST_AWAIT_S);
    AWAIT(test_state_time_s(daemon) > first_s + 0.5);

    test_publish(broker, MUSEUM_IN "camera", "37");
    AWAIT(test_answers(daemon, "/v1/sensors", 200, "\"last_value\":37"));
    ck_assert_double_gt(test_sql(daemon->database, "SELECT arrival_s FROM readings"), first_s);
}
END_TEST

START_TEST(the_data_clock_waits_for_a_long_jump_to_be_confirmed)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    ck_assert(isnan(test_state_time_s(daemon)));
    test_publish(broker, MUSEUM_IN "in", "{'time': '" MORNING "', 'value': 4}");
    test_publish(broker, MUSEUM_IN "in", "{'time': '2027-06-15T10:00:00Z', 'value': 4}");
    test_publish(broker, MUSEUM_IN "in", "{'time': '2026-06-15T10:01:00Z', 'value': 4}");
    test_publish(broker, MUSEUM_IN "camera", "50");
    test_publish(broker, MUSEUM_IN "in", "{'time': '2026-06-15T16:00:00Z', 'value': 4}");
    test_await_messages(daemon, 5);
    ck_assert_double_eq(test_state_time_s(daemon), test_time_s("2026-06-15T10:01:00Z"));
    ck_assert(test_answers(daemon, "/v1/sensors", 200, "10:01:00Z\",\"last_value\":50"));

    test_publish(broker, MUSEUM_IN "out", "{'time': '2026-06-15T16:00:00Z', 'value': 4}");
    test_publish(broker, MUSEUM_IN "camera", "{'time': '2026-06-15T16:00:00Z', 'value': 40}");
    test_await_messages(daemon, 7);
    ck_assert_double_eq(test_state_time_s(daemon), test_time_s("2026-06-15T16:00:00Z"));
    ck_assert(test_answers(daemon, "/v1/sensors", 200, "\"readings\":3"));
    AWAIT(test_sql(daemon->database, "SELECT count(DISTINCT time_s) FROM estimates") == 6 * 60 + 1);
}
END_TEST

static bool has_forecast_from(TestDaemon *daemon, double time_s)
{
    g_autofree char *made = g_strdup_printf("900,\"made\":\"%s\"", time_format(time_s).text);
    return test_answers(daemon, "/v1/forecast", 200, made);
}

START_TEST(forecasts_are_scored_beside_a_naive_one_and_the_scores_last)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    double start_s = test_time_s(MORNING);
    test_publish(broker, MUSEUM_IN "camera", "{'time': '" MORNING "', 'value': 100}");
    AWAIT(has_forecast_from(daemon, start_s));
    g_autoptr(cJSON) before = test_get_json(daemon, "/v1/forecast");
    const cJSON *forecast = cJSON_GetArrayItem(json_member(before, "forecasts"), 0);
    const cJSON *camera = cJSON_GetArrayItem(json_member(forecast, "sensors"), 2);
    ck_assert_int_eq(cJSON_GetArraySize(json_member(forecast, "zones")), 2);

    test_publish(broker, MUSEUM_IN "camera", "{'time': '2026-06-15T10:05:00Z', 'value': 112}");
    test_await_messages(daemon, 2);
    test_daemon_stop(daemon);
    test_daemon_start(daemon);
    test_await_ready(daemon);
    g_autoptr(cJSON) after = test_get_json(daemon, "/v1/forecast");
    ck_assert_int_eq(cJSON_GetArraySize(json_member(after, "scores")), 1);
    const cJSON *score = cJSON_GetArrayItem(json_member(after, "scores"), 0);
    ck_assert_double_eq(json_member(score, "horizon_s")->valuedouble, 300);
    ck_assert_double_eq(json_member(score, "naive_mae")->valuedouble, 12);
    ck_assert_near(json_member(score, "mae")->valuedouble,
                   fabs(112 - json_member(camera, "mean")->valuedouble), 0.02);
}
END_TEST

TEST_SUITE(daemon, tests)
{
    tcase_add_test(tests, published_readings_give_the_estimates_of_a_replay);
    tcase_add_test(tests, export_gives_every_reading_once_however_often_it_was_sent);
    tcase_add_loop_test(tests, state_goes_out_on_mqtt_and_the_will_says_offline, 0, 2);
    tcase_add_test(tests, bad_messages_are_counted_logged_sparingly_and_change_nothing);
    tcase_add_test(tests, the_wall_clock_steps_the_twin_and_dates_bare_numbers);
    tcase_add_test(tests, the_data_clock_waits_for_a_long_jump_to_be_confirmed);
    tcase_add_test(tests, forecasts_are_scored_beside_a_naive_one_and_the_scores_last);
}
