#include "feed/decoder.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

#include "base/time.h"

struct Decoder {
    const Site *site;
    char *native_prefix;
    char *filters[2];
    bool hides_tracks;
    uint8_t pseudonym_key[PSEUDONYM_KEY_BYTES];
};

void decoded_reset(Decoded *decoded)
{
    decoded->readings.count = decoded->findings.count = 0;
    g_clear_pointer(&decoded->tracks, g_string_chunk_free);
}

void decoded_clear(Decoded *decoded)
{
    decoded_reset(decoded);
    ARRAY_CLEAR(&decoded->readings);
    ARRAY_CLEAR(&decoded->findings);
}

Decoder *decoder_create(const Site *site, const uint8_t *pseudonym_key, Error *error)
{
    if (sodium_init() < 0) {
        error_format(error, "libsodium could not start");
        return NULL;
    }
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->site = site;
    decoder->native_prefix = g_strdup_printf("throng/%s/in/", site->id);
    decoder->filters[0] = g_strconcat(decoder->native_prefix, "+", NULL);
    decoder->hides_tracks = pseudonym_key && strcmp(site->model, "transit") != 0;
    if (pseudonym_key)
        memcpy(decoder->pseudonym_key, pseudonym_key, PSEUDONYM_KEY_BYTES);
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    g_free(decoder->native_prefix);
    g_free(decoder->filters[0]);
    g_free(decoder);
}

const char *const *decoder_filters(const Decoder *decoder)
{
    return (const char *const *)decoder->filters;
}

static const char *keep_track(const Decoder *decoder, const char *track, Decoded *decoded)
{
    uint8_t hash[crypto_generichash_BYTES_MIN];
    char pseudonym[17];
    if (decoder->hides_tracks) {
        crypto_generichash(hash, sizeof hash, (const uint8_t *)track, strlen(track),
                           decoder->pseudonym_key, PSEUDONYM_KEY_BYTES);
        track = sodium_bin2hex(pseudonym, sizeof pseudonym, hash, sizeof pseudonym / 2);
    }
    if (!decoded->tracks)
        decoded->tracks = g_string_chunk_new(1024);
    return g_string_chunk_insert(decoded->tracks, track);
}

static bool read_number(const cJSON *item, const char *key, double least, double most,
                        double *value, Error *error)
{
    return json_require(item, key, error) && json_get_number(item, key, least, most, value, error);
}

static bool read_fix(const cJSON *item, Reading *reading, Error *error)
{
    Fix *fix = &reading->fix;
    fix->geographic = !json_member(item, "x");
    double most_x = fix->geographic ? 180 : 1e7, most_y = fix->geographic ? 90 : 1e7;
    return json_require(item, "track", error) &&
           json_get_text(item, "track", &reading->track, error) &&
           read_number(item, fix->geographic ? "lon" : "x", -most_x, most_x, &fix->x, error) &&
           read_number(item, fix->geographic ? "lat" : "y", -most_y, most_y, &fix->y, error);
}

static bool read_native(const Decoder *decoder, const cJSON *item, Reading reading,
                        Decoded *decoded, Error *error)
{
    const Site *site = decoder->site;
    const char *time = NULL;
    if (!json_get_text(item, "time", &time, error))
        return false;
    if (time && !time_parse(time, site->calendar.zone, &reading.time_s))
        return error_set(error, "\"time\" is not a time such as 2026-06-15T10:00:00Z");
    if (reading.kind == READING_POSITION) {
        if (!read_fix(item, &reading, error))
            return false;
        reading.track = keep_track(decoder, reading.track, decoded);
    } else if (cJSON_IsNumber(item)) {
        reading.value = item->valuedouble;
        if (!(reading.value >= 0 && reading.value <= READING_MAX_PEOPLE))
            return error_set(error, "%g is not a number of people", reading.value);
    } else if (!read_number(item, reading.kind == READING_HEAD_COUNT ? "head_count" : "value", 0,
                            READING_MAX_PEOPLE, &reading.value, error)) {
        return false;
    }
    reading.key = reading_key(site, &reading, NULL);
    if (reading.retained && !time)
        findings_add(&decoded->findings, FINDING_RETAINED, reading.sensor, "retained and undated");
    else
        ARRAY_PUSH(&decoded->readings, reading);
    return true;
}

static bool address(const Site *site, const char *id, Reading *reading, Error *error)
{
    reading->sensor = site_find_sensor(site, id);
    if (reading->sensor == SITE_NONE)
        return error_set(error, "the site has no sensor \"%s\"", id);
    SensorKind kind = site->sensors.items[reading->sensor].kind;
    reading->kind = kind == SENSOR_POSITION    ? READING_POSITION
                    : kind == SENSOR_OCCUPANCY ? READING_LEVEL
                                               : READING_COUNT;
    return true;
}

static cJSON *parse(const void *payload, size_t size, Error *error)
{
    if (size <= MESSAGE_MAX_BYTES)
        return json_parse(payload, size, error);
    error_format(error, "larger than the limit of %d bytes", MESSAGE_MAX_BYTES);
    return NULL;
}

void decoder_read_message(const Decoder *decoder, const Message *message, Decoded *decoded)
{
    Error error = {"no sensor has this topic"};
    Reading reading = {.sensor = SITE_NONE,
                       .zone = SITE_NONE,
                       .arrival_s = message->arrival_s,
                       .time_s = NAN,
                       .retained = message->retained};
    if (!g_str_has_prefix(message->topic, decoder->native_prefix) ||
        !address(decoder->site, message->topic + strlen(decoder->native_prefix), &reading,
                 &error)) {
        findings_add(&decoded->findings, FINDING_UNMAPPED, SITE_NONE, "%s: %s", message->topic,
                     error.message);
        return;
    }
    g_autoptr(cJSON) root = parse(message->payload, message->size, &error);
    if (!root || !read_native(decoder, root, reading, decoded, &error))
        findings_add(&decoded->findings, FINDING_MALFORMED, reading.sensor, "%s: %s",
                     message->topic, error.message);
}

static bool read_posted(const Decoder *decoder, const cJSON *item, double arrival_s,
                        Decoded *decoded, Error *error)
{
    Reading reading = {READING_HEAD_COUNT, SITE_NONE, SITE_NONE, arrival_s, .time_s = NAN};
    const char *sensor = "", *zone = "site";
    if (!json_get_text(item, "sensor", &sensor, error) ||
        !json_get_text(item, "zone", &zone, error) ||
        (!json_member(item, "head_count") && !address(decoder->site, sensor, &reading, error)))
        return false;
    reading.zone = site_find_zone(decoder->site, zone);
    if (reading.zone == SITE_NONE && strcmp(zone, "site") != 0)
        return error_set(error, "the site has no zone \"%s\"", zone);
    return read_native(decoder, item, reading, decoded, error);
}

bool decoder_read_request(const Decoder *decoder, const void *body, size_t size, double arrival_s,
                          Decoded *decoded, Error *error)
{
    g_autoptr(cJSON) root = parse(body, size, error);
    if (!cJSON_IsArray(root))
        return root && read_posted(decoder, root, arrival_s, decoded, error);
    size_t before = decoded->readings.count;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, root) {
        if (!read_posted(decoder, item, arrival_s, decoded, error)) {
            decoded->readings.count = before;
            return false;
        }
    }
    return true;
}
