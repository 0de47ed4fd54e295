#include <math.h>

#include "base/random.h"
#include "feed/preset.h"
#include "feed/topic.h"
#include "tests/support/rig.h"

#define NATIVE "throng/t/in/s"

START_TEST(each_preset_reads_its_example)
{
    Error error;
    g_autoptr(cJSON) preset = preset_load(preset_name((size_t)_i), ".", &error);
    ck_assert_ok(preset, &error);
    const cJSON *example = json_member(preset, "example");
    if (!example) {
        ck_assert_str_eq(preset_name((size_t)_i), "gtfs-realtime"); /* which is binary */
        return;
    }
    g_autoptr(cJSON) source = cJSON_Duplicate(json_member(example, "source"), true);
    cJSON_AddStringToObject(source, "preset", preset_name((size_t)_i));
    g_autofree char *source_text = cJSON_PrintUnformatted(source);
    g_autoptr(Rig) rig = rig_with_source(json_member(example, "kind")->valuestring, source_text);

    const cJSON *payload = json_member(example, "payload");
    g_autofree char *text =
        cJSON_IsString(payload) ? g_strdup(payload->valuestring) : cJSON_Print(payload);
    g_auto(Decoded) decoded = {0};
    Message message = {json_member(example, "topic")->valuestring, text, strlen(text),
                       RIG_START_S + 5, false};
    decoder_read_message(rig->decoder, &message, &decoded);
    ck_assert_msg(!decoded.findings.count, "%s", decoded.findings.items[0].text.message);
    ck_assert_uint_eq(decoded.readings.count, 1);
    const Reading *reading = decoded.readings.items;
    ck_assert_double_eq(reading->track ? reading->fix.y : reading->value,
                        json_member(example, "gives")->valuedouble);
    ck_assert(json_member(json_member(preset, "source"), "time") ? reading->time_s == RIG_START_S
                                                                 : isnan(reading->time_s));
}

static const struct {
    const char *kind, *source, *topic, *payload;
    double value, span_s;
} shapes[] = {
    {"flow", "{'preset': 'milesight-line', 'topic': 'd', 'direction': 'in', 'line': 2}", "d",
     "{'line_periodic_data': [{'line': 1, 'total': {'in': 1}}, {'line': 2, 'total': {'in': 7}}],"
     " 'time_info': {'start_time': '2026-05-01T07:55:00-00:00', 'end_time': "
     "'2026-05-01T04:00:00-0400'}}",
     7, 300},
    {"flow", "{'preset': 'xovis-line', 'topic': 'd', 'logic': 'A.1', 'counter': 'bw'}", "d",
     "[{'logics_data': {'logics': [{'name': 'A.1', 'records': [{'from': 1777622100, 'to': "
     "'2026-05-01T08:00:00z', 'counts': [{'name': 'bw', 'value': 4}]}]}]}}]",
     4, 300},
    {"flow", "{'preset': 'fiware', 'topic': 'd', 'entity': 'urn:e'}", "d",
     "{'body': {'data': [{'id': 'other', 'peopleCount': 1}, {'id': 'urn:e', 'dateObserved': "
     "{'value': {'@value': '2026-05-01T08:00:00Z'}}, 'peopleCount': {'value': 64}}]}}",
     64, 0},
    {"flow", "{'topic': 'd', 'meaning': 'count', 'value': ['a/b', 1], 'start': 't', 'scale': 0.5}",
     "d", "{'a/b': [1, '18'], 't': '2026-05-01 09:59'}", 9, 0},
    {"occupancy", "{'preset': 'paxcounter', 'format': 'base64-uint16be'}", "paxout/1", "ACg=", 40,
     0},
    {"occupancy", "{'preset': 'milesight-region-chirpstack', 'device': 'e'}",
     "application/1/device/e/event/up",
     "{'time': '2026-05-01T08:20:00Z', 'object': {'history': [{'timestamp': 1777622400, "
     "'region_1_count': 12.0}, {'timestamp': 1777622400}]}}",
     12, 0},
    {"occupancy", "{'preset': 'milesight-region', 'topic': 'd', 'region': 2}", "d",
     "{'region_trigger_data': {'region_count_data': [{'region': 2, 'total': {'current_total': "
     "5}}]},"
     " 'time_info': {'time': '2026-05-01T08:00:00Z'}}",
     5, 0},
    {"flow", "null", NATIVE, "{'time': 1777622400000, 'value': 3, 'span_s': 900}", 3, 900},
};

START_TEST(other_shapes_of_payload_are_read)
{
    g_autoptr(Rig) rig = rig_with_source(shapes[_i].kind, shapes[_i].source);
    rig_send(rig, shapes[_i].topic, "%s", shapes[_i].payload);
    ck_assert_double_eq(rig_last(rig)->value, shapes[_i].value);
    ck_assert_double_eq(rig_last(rig)->span_s, shapes[_i].span_s);
    ck_assert_double_eq(rig_last(rig)->time_s, RIG_START_S);
    ck_assert_uint_eq(rig->told.list.count + rig->findings.count, 1);
}

START_TEST(one_message_feeds_many_sensors_and_a_bad_record_spoils_only_itself)
{
#define DOOR(id)                                                                                   \
    "{'id': '" id "', 'kind': 'footfall', 'place': 'a', 'source': {'topic': 'site/+', 'meaning': " \
    "'count', 'each': [{'door': '" id "'}], 'value': 'n', 'time': 't'}}"
    g_autoptr(Rig) rig = rig_create("'sensors': [" DOOR("p") ", " DOOR("q") "]");
    rig_send(rig, "site/1",
             "[{'door': 'p', 'n': 1, 't': 1777622340}, {'door': 'p', 'n': -1, 't': 1777622370},"
             " {'door': 'p', 'n': 2, 't': 1777622400}, {'door': 'q', 'n': 10, 't': 1777622400}]");
    ck_assert_double_eq(rig_people(rig, "p"), 3);
    ck_assert_double_eq(rig_people(rig, "q"), 10);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_OUT_OF_RANGE), 1);
}

/* Sound messages with a number in them that is not the sensor's. */
static const struct {
    const char *source, *topic, *payload;
} other_news[] = {
    {"{'preset': 'milesight-region-chirpstack', 'device': 'e', 'region': 2}",
     "application/1/device/e/event/up", "{'object': {'people_count_all': 9, 'region_2': 1}}"},
    {"{'preset': 'milesight-region-tts', 'device': 'e'}", "v3/a/devices/e/up",
     "{'uplink_message': {'decoded_payload': {'people_count_all': 9, 'region_count': 2}}}"},
    {"{'preset': 'esphome', 'node': 'n', 'sensor': 's'}", "n/sensor/s/state", "None"},
};

START_TEST(a_preset_takes_no_other_number_for_its_own)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", other_news[_i].source);
    rig_send(rig, other_news[_i].topic, "%s", other_news[_i].payload);
    ck_assert_uint_eq(rig->told.list.count, 0);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_NO_READING), 1);
}

START_TEST(frigates_events_count_each_person_in_the_zone_once)
{
    static const char *const events[][3] = {
        {"a", "person", ""},      {"a", "person", "'lawn', 'yard'"}, {"a", "person", "'yard'"},
        {"b", "dog", "'yard'"},   {"c", "person", "'lawn'"},         {"d", "person", "'yard'"},
        {"a", "person", "'yard'"}};
    g_autoptr(Rig) rig = rig_with_source("flow", "{'preset': 'frigate-events', 'zone': 'yard'}");
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        rig_send(rig, "frigate/events",
                 "{'after': {'id': '%s', 'label': '%s', 'entered_zones': [%s]}}", events[i][0],
                 events[i][1], events[i][2]);
        rig_wait(rig, 20);
    }
    ck_assert_double_eq(rig_people(rig, "s"), 2);
}

START_TEST(vehicles_come_as_protobuf_and_keep_their_names)
{
    /* A header, and trip "t1" at 52.5, 13.5, half full. */
    static const char message[] = "\x0a\x05\x0a\x03"
                                  "2.0\x12\x19\x0a\x01"
                                  "e\x22\x14\x0a\x04\x0a\x02"
                                  "t1\x12\x0a\x0d\x00\x00\x52\x42\x15\x00\x00\x58\x41\x50\x32";
    g_autoptr(Rig) rig =
        rig_create("'model': 'transit', 'sensors': [{'id': 's', 'kind': 'position', 'source': "
                   "{'preset': 'gtfs-realtime', 'value': 'occupancy_percent', 'scale': 0.8}}]");
    rig_send_bytes(rig, "/gtfsrt/vp/x//", message, sizeof message - 1);
    ck_assert_str_eq(rig_last(rig)->track, "t1");
    ck_assert(rig_last(rig)->fix.y == 52.5 && rig_last(rig)->fix.x == 13.5);
    ck_assert(rig_last(rig)->counts_on_board && rig_last(rig)->value == 40);
    rig_send_bytes(rig, "/gtfsrt/vp/x//", message, sizeof message - 4);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_MALFORMED), 1);
}

START_TEST(people_get_pseudonyms_and_are_named_in_no_finding)
{
    const char *fix = "{'_type': 'location', 'lat': 52.5, 'lon': 13.4}";
    g_autoptr(Rig) rig = rig_with_source("position", "{'preset': 'owntracks'}");
    rig_send(rig, "owntracks/secret/phone", "%s", fix);
    rig_send(rig, "owntracks/secret/phone", "%s", fix);
    rig_send(rig, "owntracks/secret/watch", "%s", fix);
    const Observation *told = rig->told.list.items;
    ck_assert(told[0].track == told[1].track && told[1].track != told[2].track);
    ck_assert(!strstr(told[0].track, "secret") && !told[0].counts_on_board);

    rig_send(rig, "owntracks/secret/phone", "{'_type': 'lwt'}");
    rig_send(rig, "owntracks/secret/phone", "{secret");
    rig_send(rig, NATIVE, "{'track': 'secret', 'x': 1, 'y': 1, 'time': 'secret'}");
    ck_assert_uint_eq(rig->findings.count, 3);
    ARRAY_EACH (finding, &rig->findings)
        ck_assert(!strstr(finding->text.message, "secret"));

    Error error;
    g_autoptr(Decoder) other = decoder_create(rig->site, (uint8_t[PSEUDONYM_KEY_BYTES]){9}, &error);
    g_autofree char *json = g_strdelimit(g_strdup(fix), "'", '"');
    g_auto(Decoded) decoded = {0};
    decoder_read_message(other, &(Message){"owntracks/secret/phone", json, strlen(json), 0, false},
                         &decoded);
    ck_assert_str_ne(decoded.readings.items[0].track, told[0].track);
}

static const struct {
    const char *kind, *topic, *payload;
    FindingKind finding;
    const char *cause;
} bad_messages[] = {
    {"flow", "throng/t/in/nobody", "1", FINDING_UNMAPPED, "throng/t/in/nobody"},
    {"flow", NATIVE, "", FINDING_MALFORMED, "bare number"},
    {"flow", NATIVE, "nan", FINDING_MALFORMED, "bare number"},
    {"flow", NATIVE, "[1, 2]", FINDING_MALFORMED, "bare number"},
    {"flow", NATIVE, "{'value': 1", FINDING_MALFORMED, "not valid JSON"},
    {"flow", NATIVE, "{'count': 1}", FINDING_MALFORMED, "\"value\""},
    {"flow", NATIVE, "{'value': null}", FINDING_MALFORMED, "\"value\""},
    {"flow", NATIVE, "{'value': true}", FINDING_MALFORMED, "\"value\""},
    {"flow", NATIVE, "1e999", FINDING_MALFORMED, "\"value\""},
    {"flow", NATIVE, "-1", FINDING_OUT_OF_RANGE, "is -1"},
    {"flow", NATIVE, "1e9", FINDING_OUT_OF_RANGE, "is 1e+09"},
    {"flow", NATIVE, "{'value': 1, 'time': 'noon'}", FINDING_MALFORMED, "\"time\""},
    {"flow", NATIVE, "{'value': 1, 'time': 12}", FINDING_MALFORMED, "\"time\""},
    {"flow", NATIVE, "{'value': 1, 'time': {}}", FINDING_MALFORMED, "\"time\""},
    {"flow", NATIVE, "{'value': 1, 'time': '2026-05-01T08:00Z/2026-05-01T07:00Z'}",
     FINDING_OUT_OF_RANGE, "span_s"},
    {"position", NATIVE, "{'track': 'p', 'lat': -2000, 'lon': 1}", FINDING_OUT_OF_RANGE, "lat"},
    {"position", NATIVE, "{'track': 'p', 'lat': 0, 'lon': 0}", FINDING_OUT_OF_RANGE, "no fix"},
    {"position", NATIVE, "{'lat': 1, 'lon': 1}", FINDING_MALFORMED, "\"track\""},
    {"occupancy", "d", "nan", FINDING_NO_READING, "\"value\""},
    {"occupancy", "d", "", FINDING_NO_READING, "\"value\""},
    {"occupancy", "d", "\xff\xd8\xff", FINDING_MALFORMED, "UTF-8"},
};

START_TEST(a_bad_message_changes_nothing_and_says_why)
{
    bool mapped = strcmp(bad_messages[_i].topic, "d") == 0;
    g_autoptr(Rig) rig = rig_with_source(bad_messages[_i].kind, mapped ? "{'topic': 'd'}" : "null");
    rig_send(rig, bad_messages[_i].topic, "%s", bad_messages[_i].payload);
    ck_assert(rig->told.list.count == 0 && rig->findings.count == 1);
    ck_assert_int_eq(rig->findings.items[0].kind, bad_messages[_i].finding);
    ck_assert_contains(rig->findings.items[0].text.message, bad_messages[_i].topic);
    ck_assert_contains(rig->findings.items[0].text.message, bad_messages[_i].cause);
}

START_TEST(limits_are_refused_by_name)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "{'topic': 'd'}");
    g_autofree char *padding = g_strnfill(MESSAGE_MAX_BYTES - 1, ' ');
    rig_send(rig, "d", "1%s", padding);
    rig_send(rig, "d", "12%s", padding);
    for (size_t depth = MESSAGE_MAX_DEPTH; depth <= MESSAGE_MAX_DEPTH + 1; depth++) {
        g_autofree char *open = g_strnfill(depth, '['), *close = g_strnfill(depth, ']');
        rig_send(rig, "d", "%s1%s", open, close);
    }
    g_autoptr(GString) many = g_string_new("[1");
    for (int i = 0; i < MESSAGE_MAX_READINGS; i++)
        g_string_append(many, ",1");
    rig_send(rig, "d", "%s]", many->str);
    ck_assert_uint_eq(rig->findings.count, 3);
    ck_assert_uint_eq(rig_count_findings(rig, FINDING_OVER_LIMIT), 3);
}

START_TEST(a_request_holds_readings_and_head_counts_and_is_taken_whole_or_not_at_all)
{
    g_autoptr(Rig) rig = rig_with_source("occupancy", "null");
    Error error;
    ck_assert(
        !rig_post(rig, "[{'sensor': 's', 'value': 1}, {'zone': 'z', 'head_count': 1}]", &error));
    ck_assert_str_eq(error.message, "[1]: the site has no zone \"z\"");
    ck_assert(!rig_post(rig, "{'zone': 'inside', 'value': 1}", &error));
    ck_assert_contains(error.message, "head_count");
    ck_assert(!rig_post(rig, "7", &error) && rig->told.list.count == 0);

    ck_assert_ok(rig_post(rig,
                          "[{'sensor': 's', 'value': 4}, {'zone': 'inside', 'head_count': 12},"
                          " {'zone': 'site', 'head_count': 15}]",
                          &error),
                 &error);
    const Observation *told = rig->told.list.items;
    ck_assert(told[0].sensor == 0 && told[0].value == 4);
    ck_assert(observation_is_head_count(&told[1]) && told[1].zone == 0 && told[1].value == 12);
    ck_assert(observation_is_head_count(&told[2]) && told[2].zone == SITE_NONE);
}

static const char *const bad_sources[][2] = {
    {"7", "must be an object"},
    {"{'topic': 'd'}", "needs \"meaning\""},
    {"{'meaning': 'count'}", "\"topic\" is missing"},
    {"{'topic': 'a/#/b', 'meaning': 'count'}", "not an MQTT topic filter"},
    {"{'topic': 'd', 'meaning': 'level'}", "does not suit a sensor of kind flow"},
    {"{'topic': 'd', 'meaning': 'count', 'vlaue': 'n'}", "unknown key \"vlaue\""},
    {"{'topic': 'd', 'meaning': 'count', 'value': [true]}", "\"value\": a step must be"},
    {"{'topic': 'd', 'meaning': 'count', 'on_change': true}", "crossing"},
    {"{'topic': 'd', 'meaning': 'count', 'timezone': 'Mars'}", "\"Mars\" is not"},
    {"{'preset': 'xovis'}", "xovis-line, xovis-zone"},
    {"{'preset': 'absent.json'}", "absent.json"},
    {"{'preset': 'axis-crossline', 'serial': 'A'}", "needs \"scenario\": the number"},
    {"{'preset': 'axis-crossline', 'serial': 123456789012345678, 'scenario': 1}", "in quotes"},
    {"{'preset': 'milesight-line', 'topic': 'd', 'direction': 'up'}", "\"in\" or \"out\""},
};

START_TEST(a_bad_source_is_refused_with_its_sensor_and_cause)
{
    g_autofree char *text = g_strdup_printf(
        "{'id': 't', 'places': [{'id': 'a', 'gate': true}], 'sensors': [{'id': 's', "
        "'kind': 'flow', 'from': 'outside', 'to': 'a', 'source': %s}]}",
        bad_sources[_i][0]);
    g_autoptr(Site) site = test_site(text);
    Error error;
    ck_assert(!decoder_create(site, NULL, &error));
    ck_assert_contains(error.message, "sensor \"s\"");
    ck_assert_contains(error.message, bad_sources[_i][1]);
    ck_assert(!feed_create(site, (FeedOptions){0}, &error));
}

START_TEST(a_site_can_bring_its_own_preset)
{
    const char *path =
        test_file("mine.json", "{\"parameters\": {\"n\": {\"about\": \"its number\"}},"
                               " \"source\": {\"topic\": \"mine/{n}\"}}");
    g_autofree char *source = g_strdup_printf("{'preset': '%s', 'n': 5}", path);
    g_autoptr(Rig) rig = rig_with_source("occupancy", source);
    rig_send(rig, "mine/5", "3");
    ck_assert_double_eq(rig_last(rig)->value, 3);
}

static char *random_topic(Random *random, bool wild)
{
    GString *topic = g_string_new("r");
    for (uint32_t levels = random_below(random, 4); levels; levels--)
        g_string_append_printf(topic, "/%.1s", &"ab+"[random_below(random, wild ? 3 : 2)]);
    return g_string_free(g_string_append(topic, wild && !random_below(random, 5) ? "/#" : ""),
                         false);
}

static int count_matches(char **filters, const char *topic)
{
    int matches = 0;
    for (; *filters; filters++)
        matches += topic_matches(*filters, topic);
    return matches;
}

START_TEST(merged_filters_deliver_each_wanted_topic_exactly_once)
{
    Random random = random_stream(3, 0);
    for (int round = 0; round < 300; round++) {
        g_auto(GStrv) filters = g_new0(char *, 5);
        for (int i = 0; i < 4; i++)
            filters[i] = random_topic(&random, true);
        g_auto(GStrv) merged = topic_filters_merge((const char *const *)filters);
        for (int i = 0; i < 30; i++) {
            g_autofree char *topic = random_topic(&random, false);
            int matches = count_matches(merged, topic);
            ck_assert(matches == 1 || (matches == 0 && !count_matches(filters, topic)));
        }
    }
}

/* Journals hold these keys, so a change would let old readings count again. */
START_TEST(keys_never_change)
{
    g_autoptr(Rig) rig = rig_with_source("flow", "null");
    Reading reading = {READING_COUNT, 0, SITE_NONE, 0, RIG_START_S, .value = 12};
    ck_assert_int_eq(reading_key(rig->site, &reading, NULL), 4186346520144565021);
}

TEST_SUITE(decoder, tests)
{
    int presets = 0;
    while (preset_name((size_t)presets))
        presets++;
    tcase_add_loop_test(tests, each_preset_reads_its_example, 0, presets);
    tcase_add_loop_test(tests, other_shapes_of_payload_are_read, 0, G_N_ELEMENTS(shapes));
    tcase_add_test(tests, one_message_feeds_many_sensors_and_a_bad_record_spoils_only_itself);
    tcase_add_loop_test(tests, a_preset_takes_no_other_number_for_its_own, 0,
                        G_N_ELEMENTS(other_news));
    tcase_add_test(tests, frigates_events_count_each_person_in_the_zone_once);
    tcase_add_test(tests, vehicles_come_as_protobuf_and_keep_their_names);
    tcase_add_test(tests, people_get_pseudonyms_and_are_named_in_no_finding);
    tcase_add_loop_test(tests, a_bad_message_changes_nothing_and_says_why, 0,
                        G_N_ELEMENTS(bad_messages));
    tcase_add_test(tests, limits_are_refused_by_name);
    tcase_add_test(tests,
                   a_request_holds_readings_and_head_counts_and_is_taken_whole_or_not_at_all);
    tcase_add_loop_test(tests, a_bad_source_is_refused_with_its_sensor_and_cause, 0,
                        G_N_ELEMENTS(bad_sources));
    tcase_add_test(tests, a_site_can_bring_its_own_preset);
    tcase_add_test(tests, merged_filters_deliver_each_wanted_topic_exactly_once);
    tcase_add_test(tests, keys_never_change);
}
