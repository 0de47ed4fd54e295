/* A simulated month of the castle park. Only `make soak` runs it; it prints what it measures. */
#include <stdio.h>

#include "tests/support/daemon.h"

#define CASTLE "config/sites/castle/site.json"

enum { DAYS = 30, SETTLED_DAY = 7, LIMIT_S = 3600 };

static double resident_mb(GPid pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = NULL;
    ck_assert(g_file_get_contents(path, &status, NULL, NULL));
    return g_ascii_strtod(strstr(status, "VmRSS:") + strlen("VmRSS:"), NULL) / 1e3;
}

static double table_mb(const TestDaemon *daemon, const char *name)
{
    return test_sql(daemon->database, "SELECT sum(pgsize) / 1e6 FROM dbstat WHERE name LIKE '%s%%'",
                    name);
}

static void publish_day(const TestBroker *broker, TestDaemon *daemon, int day)
{
    g_auto(Outcome) readings =
        test_throng("simulate " CASTLE " --start 2026-06-%02d --seed %d", day, day);
    double messages = test_metric(daemon, "messages_total") - 1;
    for (const char *c = readings.out; *c; c++)
        messages += *c == '\n';
    g_auto(Outcome) sent = test_throng("publish " CASTLE " %s --broker %s",
                                       test_file("day.csv", readings.out), broker->url);
    ck_assert_msg(sent.status == 0, "%s", sent.err);
    AWAIT(test_metric(daemon, "messages_total") >= messages);
    for (double left; (left = test_metric(daemon, "backlog_readings")) > 0;)
        AWAIT(test_metric(daemon, "backlog_readings") < left);
}

START_TEST(memory_stays_flat_over_a_month)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_daemon(
        "--site " CASTLE " --broker %s --clock data --members 16 --threads 1", broker->url);
    test_await_ready(daemon);
    double settled_mb = 0;
    puts("day  readings  resident MB  on disk, MB: readings  estimates  steps  snapshots");
    for (int day = 1; day <= DAYS; day++) {
        publish_day(broker, daemon, day);
        double memory_mb = resident_mb(daemon->process.pid);
        printf("%3d %9.0f %12.1f %22.1f %10.1f %6.1f %10.1f\n", day,
               test_metric(daemon, "readings_total"), memory_mb, table_mb(daemon, "readings"),
               table_mb(daemon, "estimates"), table_mb(daemon, "events"),
               table_mb(daemon, "snapshot"));
        fflush(stdout);
        if (day <= SETTLED_DAY)
            settled_mb = MAX(settled_mb, memory_mb);
        ck_assert_double_le(memory_mb, 1.25 * settled_mb);
    }
}
END_TEST

TEST_SUITE(month, tests)
{
    tcase_set_timeout(tests, LIMIT_S);
    if (g_getenv("THRONG_SOAK"))
        tcase_add_test(tests, memory_stays_flat_over_a_month);
}
