#include "tests/support/rig.h"

static void start_stages(Rig *rig)
{
    static const uint8_t pseudonym_key[PSEUDONYM_KEY_BYTES] = {1, 2, 3};
    Error error;
    rig->decoder = decoder_create(rig->site, pseudonym_key, &error);
    ck_assert_ok(rig->decoder, &error);
    rig->feed = feed_create(rig->site, (FeedOptions){0}, &error);
    ck_assert_ok(rig->feed, &error);
}

Rig *rig_create(const char *more)
{
    g_autofree char *text =
        g_strdup_printf("{'id': 't', 'timezone': 'Europe/Berlin', 'places': ["
                        " {'id': 'a', 'gate': true, 'lat': 52.5, 'lon': 13.4},"
                        " {'id': 'hall', 'lat': 52.5002, 'lon': 13.4},"
                        " {'id': 'b', 'gate': true, 'lat': 52.5004, 'lon': 13.4}],"
                        " 'paths': [{'from': 'a', 'to': 'hall'}, {'from': 'hall', 'to': 'b'}],"
                        " 'zones': [{'id': 'inside', 'places': ['a', 'hall', 'b']}], %s}",
                        more);
    Rig *rig = g_new(Rig, 1);
    *rig = (Rig){.site = test_site(text),
                 .now_s = RIG_START_S,
                 .keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)};
    start_stages(rig);
    return rig;
}

Rig *rig_with_source(const char *kind, const char *source)
{
    const char *subject = strcmp(kind, "flow") == 0        ? ", 'from': 'outside', 'to': 'a'"
                          : strcmp(kind, "occupancy") == 0 ? ", 'zone': 'inside'"
                                                           : "";
    g_autofree char *sensors = g_strdup_printf(
        "'sensors': [{'id': 's', 'kind': '%s'%s, 'source': %s}]", kind, subject, source);
    return rig_create(sensors);
}

void rig_free(Rig *rig)
{
    ARRAY_CLEAR(&rig->findings);
    observations_clear(&rig->told);
    g_hash_table_unref(rig->keys);
    g_clear_pointer(&rig->twin, twin_free);
    feed_free(rig->feed);
    decoder_free(rig->decoder);
    site_free(rig->site);
    g_free(rig);
}

void rig_add_twin(Rig *rig, uint64_t seed)
{
    Error error;
    rig->twin = twin_create(rig->site, NULL, (TwinOptions){.seed = seed}, &error);
    ck_assert_ok(rig->twin, &error);
    twin_step(rig->twin, rig->now_s, NULL, 0);
}

static void step(Rig *rig, const Decoded *decoded)
{
    g_auto(Observations) batch = {0};
    ARRAY_EACH (finding, &decoded->findings)
        ARRAY_PUSH(&rig->findings, *finding);
    ARRAY_EACH (reading, &decoded->readings)
        if (!reading->key || g_hash_table_add(rig->keys, g_memdup2(&reading->key, sizeof(int64_t))))
            feed_accept(rig->feed, reading, &batch, &rig->findings);
    feed_advance(rig->feed, rig->now_s, &batch);
    observations_sort(&batch);
    ARRAY_EACH (observation, &batch.list) {
        ck_assert(observation->time_s <= rig->now_s && observation->value >= 0);
        observations_add(&rig->told, *observation);
    }
    if (rig->twin)
        rig->too_late += twin_step(rig->twin, rig->now_s, batch.list.items, batch.list.count);
}

void rig_send_bytes(Rig *rig, const char *topic, const void *bytes, size_t size)
{
    g_auto(Decoded) decoded = {0};
    decoder_read_message(rig->decoder, &(Message){topic, bytes, size, rig->now_s, rig->retained},
                         &decoded);
    ck_assert(decoded.readings.count || decoded.findings.count);
    step(rig, &decoded);
}

void rig_send(Rig *rig, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *payload = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
    g_autofree char *unterminated = g_memdup2(payload, strlen(payload));
    rig_send_bytes(rig, topic, unterminated, strlen(payload));
}

bool rig_post(Rig *rig, const char *body, Error *error)
{
    g_autofree char *json = g_strdelimit(g_strdup(body), "'", '"');
    g_auto(Decoded) decoded = {0};
    bool read = decoder_read_request(rig->decoder, json, strlen(json), rig->now_s, &decoded, error);
    step(rig, &decoded);
    return read;
}

void rig_wait(Rig *rig, double duration_s)
{
    double end_s = rig->now_s + duration_s;
    while (rig->now_s + rig->site->step_s < end_s) {
        rig->now_s += rig->site->step_s;
        step(rig, &(Decoded){0});
    }
    rig->now_s = end_s;
}

void rig_restart(Rig *rig)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Archive archive = archive_for_saving(bytes);
    feed_transfer(rig->feed, &archive);
    feed_free(rig->feed);
    decoder_free(rig->decoder);
    start_stages(rig);
    archive = archive_for_loading(bytes->data, bytes->len);
    feed_transfer(rig->feed, &archive);
    ck_assert(!archive.failed && archive.input_size == 0);
}

double rig_people(const Rig *rig, const char *sensor)
{
    double people = 0;
    ARRAY_EACH (observation, &rig->told.list)
        if (observation->sensor == site_find_sensor(rig->site, sensor))
            people += observation->value - observation->replaced_value;
    return people;
}

size_t rig_count_findings(const Rig *rig, FindingKind kind)
{
    size_t count = 0;
    ARRAY_EACH (finding, &rig->findings)
        count += finding->kind == kind;
    return count;
}

const Observation *rig_last(const Rig *rig)
{
    ck_assert_msg(rig->told.list.count, "nothing was told: %s",
                  rig->findings.count ? ARRAY_LAST(&rig->findings).text.message : "no finding");
    return &ARRAY_LAST(&rig->told.list);
}

EstimateRow rig_occupancy(const Rig *rig)
{
    g_auto(Estimate) estimate = {0};
    twin_estimate(rig->twin, 0, &estimate);
    EstimateRow row = estimate.rows.items[0];
    row.subject = row.quantity = NULL;
    return row;
}
