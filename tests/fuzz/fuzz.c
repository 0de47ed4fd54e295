/*
 * libFuzzer's way into each parser; FUZZ_TARGET names one. Beyond what the sanitizers catch, a
 * target checks that whatever was accepted keeps the promises of its header.
 */
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "feed/capture.h"
#include "feed/feed.h"
#include "feed/files.h"
#include "feed/preset.h"
#include "site/import/import.h"
#include "twin/scenario.h"

#define NOW_S 1777622400.0

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Error error;
static Site *site; /* with a sensor for each preset */
static Decoder *decoder;
static int input_file;

static cJSON *json_of(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return json_parse(json, strlen(json), &error);
}

static cJSON *bare_site(void)
{
    return json_of("{'id': 't', 'timezone': 'Europe/Berlin', 'zones': [{'id': 'z', 'places': "
                   "['hall']}], 'places': [{'id': 'gate', 'gate': true, 'lat': 52, 'lon': 13}, "
                   "{'id': 'hall', 'lat': 52, 'lon': 13.001}], 'paths': [{'from': 'gate', 'to': "
                   "'hall'}], 'sensors': []}");
}

/* Takes `source` over, which may be NULL. */
static void add_sensor(cJSON *document, const char *id, const char *kind, cJSON *source)
{
    cJSON *sensor = json_append_object(cJSON_GetObjectItem(document, "sensors"));
    cJSON_AddStringToObject(sensor, "id", id);
    cJSON_AddStringToObject(sensor, "kind", strcmp(kind, "flow") == 0 ? "footfall" : kind);
    if (strcmp(kind, "position") != 0)
        cJSON_AddStringToObject(sensor, "place", "hall");
    cJSON_AddItemToObject(sensor, "source", source);
}

static Site *site_with_every_preset(void)
{
    cJSON *document = bare_site();
    add_sensor(document, "in", "flow", NULL);
    add_sensor(document, "level", "occupancy", NULL);
    add_sensor(document, "gps", "position", NULL);
    add_sensor(document, "beam", "flow",
               json_of("{'topic': 'beam', 'meaning': 'crossing', 'time': 't'}"));
    add_sensor(document, "total", "flow", json_of("{'topic': 'total', 'meaning': 'total'}"));
    for (size_t i = 0; preset_name(i); i++) {
        g_autoptr(cJSON) preset = preset_load(preset_name(i), ".", &error);
        const cJSON *example = json_member(preset, "example");
        cJSON *source =
            example ? cJSON_Duplicate(json_member(example, "source"), true) : json_of("{}");
        cJSON_AddStringToObject(source, "preset", preset_name(i));
        add_sensor(document, preset_name(i),
                   example ? json_member(example, "kind")->valuestring : "position", source);
    }
    return site_from_json(document, ".", &error);
}

static const char *as_file(const char *data, size_t size)
{
    static char path[32];
    g_assert(ftruncate(input_file, 0) == 0 && pwrite(input_file, data, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", input_file);
    return path;
}

static void check_observations(const Observations *observations, double latest_s)
{
    ARRAY_EACH (each, &observations->list) {
        g_assert(each->time_s >= 0 && each->time_s <= latest_s);
        g_assert(each->value >= 0 && each->value < INFINITY);
        g_assert(each->span_s >= 0 && each->span_s < INFINITY);
        g_assert(!each->track || (g_utf8_validate(each->track, -1, NULL) && *each->track));
    }
}

typedef struct {
    const Decoder *decoder;
    Feed *feed;
    double now_s;
} Stream;

static void pass_on(Stream *stream, Decoded *decoded)
{
    g_auto(Observations) observations = {0};
    ARRAY_EACH (reading, &decoded->readings)
        feed_accept(stream->feed, reading, &observations, &decoded->findings);
    feed_advance(stream->feed, stream->now_s, &observations);
    check_observations(&observations, stream->now_s);
}

static void deliver(const Message *captured, void *context)
{
    Stream *stream = context;
    Message message = *captured;
    message.arrival_s = stream->now_s += (double)(message.size % 4) * 20;
    g_auto(Decoded) decoded = {0};
    decoder_read_message(stream->decoder, &message, &decoded);
    g_assert(decoded.readings.count || decoded.findings.count);
    pass_on(stream, &decoded);
}

static void fuzz_messages(const char *data, size_t size)
{
    static Feed *feed; /* put back to how it began, as making one takes longer than a run */
    static GByteArray *fresh;
    if (!feed) {
        feed = feed_create(site, (FeedOptions){0}, &error);
        fresh = g_byte_array_new();
        feed_transfer(feed, (Archive[]){archive_for_saving(fresh)});
    }
    g_auto(Observations) left_over = {0};
    feed_advance(feed, TIME_MAX_S, &left_over);
    feed_transfer(feed, (Archive[]){archive_for_loading(fresh->data, fresh->len)});
    capture_read(data, size, size % 16 == 0, deliver, &(Stream){decoder, feed, NOW_S}, &error);
}

static void fuzz_realtime(const char *data, size_t size)
{
    g_auto(Decoded) decoded = {0};
    decoder_read_message(decoder, &(Message){"/gtfsrt/vp/a", data, size, NOW_S, false}, &decoded);
}

static void fuzz_request(const char *data, size_t size)
{
    g_auto(Decoded) decoded = {0};
    bool read = decoder_read_request(decoder, data, size, NOW_S, &decoded, &error);
    g_assert(read || !decoded.readings.count);
}

/* The input is a preset file, and is then also sent to the sensor that uses it. */
static void fuzz_preset(const char *data, size_t size)
{
    g_autoptr(cJSON) preset = json_parse(data, size, &error);
    const cJSON *example = json_member(preset, "example");
    const char *kind = cJSON_GetStringValue(json_member(example, "kind"));
    const char *topic = cJSON_GetStringValue(json_member(example, "topic"));
    if (!kind || !topic || !cJSON_IsObject(json_member(example, "source")))
        return;
    const char *path = "build/fuzz/preset.json";
    g_assert(g_file_set_contents_full(path, data, (gssize)size, 0, 0600, NULL));
    cJSON *source = cJSON_Duplicate(json_member(example, "source"), true), *document = bare_site();
    cJSON_AddStringToObject(source, "preset", path);
    add_sensor(document, "s", kind, source);
    g_autoptr(Site) own_site = site_from_json(document, ".", &error);
    g_autoptr(Decoder) own = own_site ? decoder_create(own_site, NULL, &error) : NULL;
    g_autoptr(Feed) feed = own ? feed_create(own_site, (FeedOptions){0}, &error) : NULL;
    g_autofree char *payload = cJSON_PrintUnformatted(json_member(example, "payload"));
    if (feed && payload)
        deliver(&(Message){topic, payload, strlen(payload), 0, false}, &(Stream){own, feed, NOW_S});
}

static void fuzz_time(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? data : "", size);
    double time_s = 0, again_s = 0;
    if (time_parse(text, site->calendar.zone, &time_s))
        g_assert(time_parse(time_format(time_s).text, NULL, &again_s) &&
                 fabs(again_s - time_s) < 1e-3);
    time_parse_duration(text, &time_s);
}

static void fuzz_observations(const char *data, size_t size)
{
    const char *path = as_file(data, size);
    g_auto(Observations) observations = {0}, tracks = {0}, counts = {0};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const FileOptions options = {.zone = site->calendar.zone};
    if (files_read_observations(path, site, &options, &observations, &error))
        check_observations(&observations, INFINITY);
    files_read_tracks(path, site, &options, &tracks, &error);
    files_read_counts(path, &options, names, &counts, &error);
}

static void fuzz_visits(const char *data, size_t size)
{
    g_auto(Visits) visits = {0};
    if (files_read_visits(as_file(data, size), site, &(FileOptions){0}, &visits, &error))
        ARRAY_EACH (stop, &visits.stops)
            g_assert(stop->arrive_s <= stop->leave_s);
}

static void ignore_note(const char *finding)
{
    (void)finding;
}

static void fuzz_osm(const char *data, size_t size)
{
    site_free(import_osm(as_file(data, size), &(ImportOptions){.note = ignore_note}, &error));
}

static void fuzz_geojson(const char *data, size_t size)
{
    site_free(import_geojson(as_file(data, size), &(ImportOptions){.note = ignore_note}, &error));
}

/* Making a twin reads the sections that the site leaves to its model. */
static void fuzz_site(const char *data, size_t size)
{
    g_autoptr(Site) own = site_load(as_file(data, size), &error);
    if (!own || json_member(own->document, "gtfs"))
        return;
    decoder_free(decoder_create(own, NULL, &error));
    twin_free(twin_create(own, NULL, (TwinOptions){.members = 4}, &error));
}

static void fuzz_model(const char *data, size_t size)
{
    static Site *street;
    street = street ? street : site_load("config/sites/street/site.json", &error);
    g_autoptr(Model) model = model_load(as_file(data, size), street, &error);
    if (model)
        twin_free(twin_create(street, model, (TwinOptions){.members = 4}, &error));
}

/* The input takes the place of the example's file that has the same first line. */
static void fuzz_gtfs(const char *data, size_t size)
{
    static Site *town;
    if (!town)
        town = site_from_json(json_of("{'id': 't', 'model': 'transit', 'gtfs': 'gtfs'}"),
                              "build/fuzz", &error);
    g_assert(g_mkdir_with_parents("build/fuzz/gtfs", 0700) == 0);
    g_autoptr(GDir) example = g_dir_open("config/sites/bus/gtfs", 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(example));) {
        g_autofree char *from = g_build_filename("config/sites/bus/gtfs", name, NULL);
        g_autofree char *to = g_build_filename("build/fuzz/gtfs", name, NULL);
        g_autofree char *text = NULL;
        g_assert(g_file_get_contents(from, &text, NULL, NULL));
        size_t header = strcspn(text, "\n");
        bool replaced = size >= header && memcmp(data, text, header) == 0;
        g_assert(g_file_set_contents_full(to, replaced ? data : text, replaced ? (gssize)size : -1,
                                          0, 0600, NULL));
    }
    twin_free(twin_create(town, NULL, (TwinOptions){.members = 4}, &error));
}

static void fuzz_scenario(const char *data, size_t size)
{
    g_autoptr(cJSON) scenario = json_parse(data, size, &error);
    if (scenario)
        scenario_check(site, scenario, NOW_S, &error);
}

#define TARGET(name)                                                                               \
    {                                                                                              \
#name, fuzz_##name                                                                         \
    }

static const struct {
    const char *name;
    void (*run)(const char *data, size_t size);
} targets[] = {TARGET(messages), TARGET(realtime),     TARGET(request), TARGET(preset),
               TARGET(time),     TARGET(observations), TARGET(visits),  TARGET(osm),
               TARGET(geojson),  TARGET(site),         TARGET(model),   TARGET(gtfs),
               TARGET(scenario)},
  *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        if (g_strcmp0(targets[i].name, g_getenv("FUZZ_TARGET")) == 0)
            target = &targets[i];
    site = site_with_every_preset();
    decoder = site ? decoder_create(site, (uint8_t[PSEUDONYM_KEY_BYTES]){0}, &error) : NULL;
    input_file = memfd_create("input", 0);
    if (!target || !decoder)
        g_error("%s", target ? error.message : "FUZZ_TARGET names no target");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run((const char *)data, size);
    return 0;
}
