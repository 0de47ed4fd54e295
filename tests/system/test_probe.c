#include "feed/preset.h"
#include "tests/support/broker.h"

#define SITE                                                                                       \
    "{\"id\": \"t\", \"places\": [{\"id\": \"p\"}], \"sensors\": ["                                \
    "{\"id\": \"beam\", \"kind\": \"footfall\", \"place\": \"p\", \"source\": {\"topic\": "        \
    "\"front "                                                                                     \
    "door\", \"meaning\": \"total\", \"value\": \"n\", \"time\": \"t\"}},"                         \
    "{\"id\": \"camera\", \"kind\": \"occupancy\", \"place\": \"p\", \"source\": {\"preset\": "    \
    "\"frigate\", \"zone\": \"yard\"}}]}"

static Outcome probe_capture(const char *capture, const char *flags)
{
    return test_throng("probe %s %s %s", test_file("site.json", SITE),
                       test_file("capture", capture), flags);
}

START_TEST(a_capture_shows_what_each_message_became)
{
    g_auto(Outcome) outcome =
        probe_capture("front door {\"t\": 1777622400, \"n\": 500}\r\n"
                      "front door {\n  \"t\": 1777622460,\n  \"n\": 507\n}\n\n"
                      "front door {\"t\": 1777622460, \"n\": 507}\n"
                      "front door {\"n\": \"many\"}\n"
                      "lights/\x1b[2J on\n",
                      "");
    ck_assert_int_eq(outcome.status, 0);
    ck_assert_contains(outcome.out, "beam: total 507, 2026-05-01T08:01:00Z\n"
                                    "    -> beam: 7 people in the 60 s to 2026-05-01T08:01:00Z");
    ck_assert_contains(outcome.out, "dropped (duplicate)");
    ck_assert_contains(outcome.out, "expected one number as \"value\"");
    ck_assert_contains(outcome.out, "no preset reads it");
    ck_assert_contains(outcome.out, "messages: 5, readings: 3, unmapped: 1, malformed: 1");
    ck_assert_contains(outcome.out, "no reading from: camera");
    ck_assert(!strchr(outcome.out, '\x1b'));
}

START_TEST(spaces_at_the_end_of_a_line_are_no_part_of_a_message)
{
    g_auto(Outcome) outcome = probe_capture(
        "frigate/yard/person 4  \r\nfrigate/available offline \nfrigate/yard/person \n", "");
    ck_assert_contains(outcome.out, "camera: level 4, undated");
    ck_assert_contains(outcome.out, "messages: 3, readings: 2, no_reading: 1, offline: 1");
}

START_TEST(a_capture_reads_the_same_however_an_editor_saved_it)
{
    static const char *const savings[] = {
        "frigate/available offline\r\nfront door {\r\n \"n\": 5\r\n}\r\n",
        "frigate/available offline\rfront door {\r \"n\": 5\r}\r",
        "\357\273\277frigate/available offline\nfront door {\n \"n\": 5\n}",
        "# A gate\n#\nfrigate/available offline\n#end\nfront door {\n \"n\": 5\n}\n# End\n",
        "  \n\nfrigate/available offline\n \nfront door {\n \"n\": 5\n}\n\n",
    };
    g_auto(Outcome) clean =
        probe_capture("frigate/available offline\nfront door {\n \"n\": 5\n}\n", "");
    ck_assert_contains(clean.out, "messages: 2,");
    for (size_t i = 0; i < G_N_ELEMENTS(savings); i++) {
        g_auto(Outcome) saved = probe_capture(savings[i], "");
        ck_assert_str_eq(saved.out, clean.out);
    }
    const char *wide = test_file("wide", "");
    ck_assert(g_file_set_contents(wide, "\xff\xfet\0 \0001\0", 8, NULL));
    g_auto(Outcome) refused = test_throng("probe %s", wide);
    ck_assert_contains(refused.err, "wide: is binary or UTF-16");
}

START_TEST(a_timed_capture_shows_wrong_clocks)
{
    g_auto(Outcome) outcome = probe_capture(
        "{\"tst\":\"2026-05-01T09:00:00.000000Z+0200\",\"topic\":\"front door\",\"retain\":0,"
        "\"payload\":\"{\\\"t\\\":1777622400,\\\"n\\\":1}\"}\n",
        "");
    ck_assert_contains(outcome.out, "a clock is 3600 s ahead");
}

START_TEST(a_capture_may_be_hexadecimal_and_a_bad_one_names_its_line)
{
    g_auto(Outcome) good = probe_capture("frigate/yard/person 3132\n", "--hex");
    ck_assert_contains(good.out, "camera: level 12, undated");
    g_auto(Outcome) bad = probe_capture("a 1\nb\n", "");
    ck_assert_int_eq(bad.status, 1);
    ck_assert_contains(bad.err, "capture: line 2");
}

START_TEST(each_presets_example_is_recognised)
{
    for (size_t i = 0; preset_name(i); i++) {
        Error error;
        g_autoptr(cJSON) preset = preset_load(preset_name(i), ".", &error);
        g_autofree char *line = cJSON_PrintUnformatted(json_member(preset, "example"));
        if (!line)
            continue;
        g_auto(Outcome) outcome = test_throng("probe %s", test_file("capture", line));
        g_autofree char *wanted = g_strdup_printf("{\"preset\":\"%s\"", preset_name(i));
        ck_assert_contains(outcome.out, wanted);
    }
    g_auto(Outcome) outcome = probe_capture("frigate/lawn/person 1\n", "");
    ck_assert_contains(outcome.out, "{\"preset\":\"frigate\",\"zone\":\"lawn\"}");
}

START_TEST(it_listens_to_a_broker)
{
    g_autoptr(TestBroker) broker = test_broker(NULL);
    g_autofree char *retain = g_strdup_printf(
        "mosquitto_pub -h 127.0.0.1 -p %d -q 1 -r -t frigate/yard/person -m 4", broker->port);
    ck_assert(g_spawn_command_line_sync(retain, NULL, NULL, NULL, NULL));
    g_auto(Outcome) outcome =
        test_throng("probe %s --broker %s --count 1", test_file("site.json", SITE), broker->url);
    ck_assert_int_eq(outcome.status, 0);
    ck_assert_contains(outcome.out, "frigate/yard/person (retained)\n  camera: level 4");

    test_broker_stop(broker);
    g_auto(Outcome) refused = test_throng("probe --broker %s", broker->url);
    ck_assert_int_eq(refused.status, 1);
    ck_assert_contains(refused.err, broker->url);
}

TEST_SUITE(probe, tests)
{
    tcase_add_test(tests, a_capture_shows_what_each_message_became);
    tcase_add_test(tests, spaces_at_the_end_of_a_line_are_no_part_of_a_message);
    tcase_add_test(tests, a_capture_reads_the_same_however_an_editor_saved_it);
    tcase_add_test(tests, a_timed_capture_shows_wrong_clocks);
    tcase_add_test(tests, a_capture_may_be_hexadecimal_and_a_bad_one_names_its_line);
    tcase_add_test(tests, each_presets_example_is_recognised);
    tcase_add_test(tests, it_listens_to_a_broker);
}
