/* The broker, the disk or the clock fails under the running daemon. */
#include <math.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "feed/decoder.h"
#include "tests/support/museum.h"

static double this_minute_s(void)
{
    return floor((double)g_get_real_time() / 1e6 / MINUTE_S) * MINUTE_S;
}

static void publish_undated(const TestBroker *broker, int count)
{
    for (int i = 0; i < count; i++)
        test_publish(broker, MUSEUM_IN "in", "1");
}

static void assert_not_acknowledging(const TestBroker *broker, TestDaemon *daemon,
                                     const char *cause)
{
    AWAIT(test_answers(daemon, "/readyz", 503, "readings are not being acknowledged"));
    ck_assert(test_answers(daemon, "/readyz", 503, cause));
    AWAIT(test_retained_holds(broker, "throng/museum/ready", "not being acknowledged"));
    ck_assert_double_gt(test_zone_value(daemon, "site", "mean"), 0);
}

/* Undated readings have no key, so each is there once only if it was acknowledged just once. */
static void assert_stores(TestDaemon *daemon, int count)
{
    test_await_messages(daemon, count);
    test_await_ready(daemon);
    ck_assert_double_eq(test_sql(daemon->database, "SELECT count(*) FROM readings"), count);
}

START_TEST(nothing_is_acknowledged_while_the_database_is_locked)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "");
    sqlite3 *intruder = NULL;
    sqlite3_open(daemon->database, &intruder);
    AWAIT(sqlite3_exec(intruder, "BEGIN IMMEDIATE", NULL, NULL, NULL) == SQLITE_OK);
    publish_undated(broker, 5);
    assert_not_acknowledging(broker, daemon, "locked");
    if (_i)
        test_daemon_kill(daemon);
    sqlite3_close(intruder);
    if (_i)
        test_daemon_start(daemon);
    assert_stores(daemon, 5);
}
END_TEST

static void limit_file_size(const TestDaemon *daemon, rlim_t bytes)
{
    ck_assert(prlimit(daemon->process.pid, RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY},
                      NULL) == 0);
}

START_TEST(nothing_is_acknowledged_while_the_disk_takes_no_writes)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "");
    limit_file_size(daemon, 4096);
    publish_undated(broker, 5);
    assert_not_acknowledging(broker, daemon, daemon->database);
    limit_file_size(daemon, RLIM_INFINITY);
    assert_stores(daemon, 5);
}
END_TEST

START_TEST(it_starts_without_the_broker_and_subscribes_again_after_each_restart)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    test_broker_stop(broker);
    g_autoptr(TestDaemon) daemon = test_daemon("--site %s --broker %s --members 8 --horizons 1m",
                                               test_museum(NULL, NULL), broker->url);
    for (int restarts = 1; restarts <= 2; restarts++) {
        AWAIT(test_answers(daemon, "/readyz", 503, "Connection refused"));
        AWAIT(test_answers(daemon, "/v1/state", 200, "\"mean\""));
        test_broker_start(broker);
        test_await_ready(daemon);
        publish_undated(broker, 1);
        assert_stores(daemon, restarts);
        ck_assert(test_retained_holds(broker, "throng/museum/state", "\"mean\""));
        test_process_end(&broker->process, SIGKILL);
    }
}
END_TEST

START_TEST(a_subscription_that_could_lose_readings_is_not_ready)
{
    g_autoptr(TestBroker) broker = test_broker("max_qos 0");
    g_autoptr(TestDaemon) daemon =
        test_daemon("--site %s --broker %s --clock data", test_museum(NULL, NULL), broker->url);
    AWAIT(test_answers(daemon, "/readyz", 503, "refused the subscription to " MUSEUM_IN "+"));
}
END_TEST

START_TEST(a_second_daemon_is_kept_off_the_database_and_named_at_the_broker)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) first = test_museum_daemon(broker, "--clock data --client-id shared");
    g_auto(Outcome) refused =
        test_throngd("--db %s --listen 127.0.0.1:0 %s", first->database, first->flags);
    ck_assert_int_eq(refused.status, 1);
    ck_assert_contains(refused.err, "another throngd is using it");

    g_autoptr(TestDaemon) second = test_daemon("%s", first->flags);
    AWAIT(test_process_has_logged(&first->process, "is another client using the id \"shared\"?"));
    ck_assert_double_lt(test_metric(first, "broker_connections_total"), 10);
}
END_TEST

/*
 * An instant that is split between batches draws other random numbers, and on this thinly watched
 * site those alone move the total by more than 5%.
 */
static void publish_as_one_batch(const TestBroker *broker, TestDaemon *daemon, const char *readings)
{
    kill(daemon->process.pid, SIGSTOP);
    test_publish_file(broker, readings);
    kill(daemon->process.pid, SIGCONT);
}

/* Leaves a stopped daemon whose wall clock read `last_s` when it ran, having heard that much. */
static TestDaemon *daemon_that_ran_until(const TestBroker *broker, double last_s,
                                         const char *readings)
{
    TestDaemon *daemon = test_museum_daemon(broker, "--clock data");
    publish_as_one_batch(broker, daemon, readings);
    AWAIT(test_state_time_s(daemon) == last_s);
    test_daemon_stop(daemon);
    test_sql(daemon->database, "UPDATE events SET body = replace(body, '\"data\"', '\"wall\"')");
    *strstr(daemon->flags, "--clock data") = '\0';
    return daemon;
}

static const char *first_rows(const char *path, double last_s)
{
    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    *strstr(text, time_format(last_s + MINUTE_S).text) = '\0';
    return test_file("first.csv", text);
}

static double stored_mean(const TestDaemon *daemon, const char *subject, double time_s)
{
    return test_sql(daemon->database,
                    "SELECT mean / 100.0 FROM estimates JOIN subjects ON subject = id"
                    " WHERE name = '%s' AND time_s = %.0f",
                    subject, time_s);
}

START_TEST(an_hour_of_backlog_gives_the_state_and_history_of_an_unbroken_run)
{
    double now_s = this_minute_s(), cut_s = now_s - HOUR_S;
    const char *readings = test_museum_readings(cut_s - 30 * MINUTE_S, 90);
    g_autoptr(TestBroker) steady_broker = test_broker(NULL);
    g_autoptr(TestDaemon) steady = daemon_that_ran_until(steady_broker, now_s, readings);
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon =
        daemon_that_ran_until(broker, cut_s, first_rows(readings, cut_s));

    test_broker_stop(broker);
    test_daemon_start(daemon);
    AWAIT(test_answers(daemon, "/v1/state", 200, "\"provisional\":true"));
    ck_assert_double_ge(test_state_time_s(daemon), now_s);
    ck_assert(test_answers(daemon, "/v1/state", 200, "\"stale\""));
    test_broker_start(broker);
    test_await_ready(daemon);
    publish_as_one_batch(broker, daemon, readings);
    test_await_messages(daemon, 270);
    ck_assert_double_eq(test_metric(daemon, "unused_observations_total"), 0);
    test_daemon_stop(daemon);

    for (int minutes = 15; minutes <= 60; minutes += 15) {
        double time_s = cut_s + minutes * MINUTE_S, people = stored_mean(steady, "site", time_s);
        ck_assert_near(stored_mean(daemon, "site", time_s), people, 0.05 * people);
    }
}
END_TEST

static const double clock_jumps_s[] = {7 * DAY_S, 365 * DAY_S, -HOUR_S, -365 * DAY_S};

START_TEST(the_twin_follows_a_clock_that_jumped)
{
    double now_s = this_minute_s(), last_s = now_s - clock_jumps_s[_i];
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon =
        daemon_that_ran_until(broker, last_s, test_museum_readings(last_s - 5 * MINUTE_S, 5));
    test_daemon_start(daemon);
    test_await_ready(daemon);
    ck_assert_near(test_state_time_s(daemon), now_s, 5 * MINUTE_S);
    test_publish(broker, MUSEUM_IN "camera", "111");
    AWAIT(test_answers(daemon, "/v1/sensors", 200, "\"last_value\":111"));
    ck_assert_near(test_state_time_s(daemon), now_s, 5 * MINUTE_S);
    ck_assert_double_lt(test_zone_value(daemon, "back", "evidence_age_s"), 5 * MINUTE_S);
    ck_assert_double_eq(test_metric(daemon, "unused_observations_total"), 0);
}
END_TEST

START_TEST(messages_past_the_size_limit_are_dropped_and_the_rest_go_on)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "");
    for (size_t times = 1; times <= 5; times += 4) {
        g_autofree char *payload = g_strnfill(times * MESSAGE_MAX_BYTES + 1, '[');
        g_autofree char *line =
            g_strdup_printf("mosquitto_pub -h 127.0.0.1 -p %d -q 1 -t " MUSEUM_IN "in -f %s",
                            broker->port, test_file("large", payload));
        TestProcess client = {0};
        test_process_start(&client, line);
        ck_assert_int_eq(test_process_end(&client, 0), 0);
    }
    publish_undated(broker, 1);
    AWAIT(test_metric(daemon, "readings_total") == 1);
    ck_assert_double_ge(test_metric(daemon, "findings_total{cause=\"over_limit\"}"), 1);
    ck_assert_double_eq(test_metric(daemon, "broker_connections_total"), 1);
}
END_TEST

TEST_SUITE(outages, tests)
{
    tcase_add_loop_test(tests, nothing_is_acknowledged_while_the_database_is_locked, 0, 2);
    tcase_add_test(tests, nothing_is_acknowledged_while_the_disk_takes_no_writes);
    tcase_add_test(tests, it_starts_without_the_broker_and_subscribes_again_after_each_restart);
    tcase_add_test(tests, a_subscription_that_could_lose_readings_is_not_ready);
    tcase_add_test(tests, a_second_daemon_is_kept_off_the_database_and_named_at_the_broker);
    tcase_add_test(tests, an_hour_of_backlog_gives_the_state_and_history_of_an_unbroken_run);
    tcase_add_loop_test(tests, the_twin_follows_a_clock_that_jumped, 0,
                        G_N_ELEMENTS(clock_jumps_s));
    tcase_add_test(tests, messages_past_the_size_limit_are_dropped_and_the_rest_go_on);
}
