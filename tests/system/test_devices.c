/* Devices' own payloads, through a real broker and the daemon, and out again by export. */
#include "tests/support/museum.h"

#define COUNTER "v3/museum@ttn/devices/door/up"

static void publish_total(const TestBroker *broker, int minute, int total)
{
    test_publish(broker, COUNTER,
                 "{'received_at': '2026-05-01T08:%02d:00.000000123Z', 'uplink_message': "
                 "{'decoded_payload': {'line_1_total_in': %d}}}",
                 minute, total);
}

START_TEST(a_running_total_keeps_its_baseline_through_a_crash_and_a_reboot)
{
    test_museum("'to': 'door',", "'to': 'door', 'source': {'preset': 'milesight-line-tts', "
                                 "'device': 'door', 'direction': 'in'},");
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "--clock data");
    publish_total(broker, 0, 500);
    test_await_messages(daemon, 1);
    test_daemon_kill(daemon);
    publish_total(broker, 1, 510);
    publish_total(broker, 1, 510);
    publish_total(broker, 2, 2);
    publish_total(broker, 3, 6);
    test_daemon_start(daemon);
    test_await_ready(daemon);
    double end_s = test_time_s("2026-05-01T08:03:00Z");
    AWAIT(test_state_time_s(daemon) >= end_s);

    g_auto(Outcome) outcome = test_throng("export --db %s observations", daemon->database);
    ck_assert_contains(outcome.out, "2026-05-01T08:01:00Z,in,10,60\n2026-05-01T08:02:00Z,in,2,60\n"
                                    "2026-05-01T08:03:00Z,in,4,60\n");
}

static bool status_says(const TestDaemon *daemon, const char *text)
{
    g_auto(Outcome) outcome = test_throng("status %s", daemon->url);
    return strstr(outcome.out, text) != NULL;
}

START_TEST(status_does_not_count_an_offline_device_as_working)
{
    test_museum("'to': 'door',", "'to': 'door', 'source': {'topic': 'door', 'meaning': 'count', "
                                 "'availability_topic': 'door/state'},");
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autoptr(TestDaemon) daemon = test_museum_daemon(broker, "");
    test_publish(broker, "door", "3");
    AWAIT(status_says(daemon, "Sensors: 1 of"));
    test_publish(broker, "door/state", "offline");
    AWAIT(status_says(daemon, "  offline  "));
    ck_assert(status_says(daemon, "Sensors: 0 of"));
}

TEST_SUITE(devices, tests)
{
    tcase_add_test(tests, status_does_not_count_an_offline_device_as_working);
    tcase_add_test(tests, a_running_total_keeps_its_baseline_through_a_crash_and_a_reboot);
}
