#include "feed/reading.h"

#include <math.h>
#include <sodium.h>
#include <stdarg.h>
#include <string.h>

const char *reading_kind_name(ReadingKind kind)
{
    static const char *const names[READING_KINDS] = {
        "count", "level", "total", "crossing", "position", "head_count", "offline", "online"};
    return names[kind];
}

const char *finding_kind_name(FindingKind kind)
{
    static const char *const names[FINDING_KINDS] = {
        "unmapped",  "over_limit", "malformed", "out_of_range", "no_reading", "retained",
        "duplicate", "superseded", "reset",     "clock_fault",  "offline"};
    return names[kind];
}

void findings_add(Findings *findings, FindingKind kind, uint32_t sensor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ARRAY_PUSH(findings, (Finding){.kind = kind, .sensor = sensor});
    error_format(&ARRAY_LAST(findings).text, "%s", text);
}

int64_t reading_hash(const void *bytes, size_t size)
{
    static const uint8_t no_secret[crypto_shorthash_siphash24_KEYBYTES] = {0};
    int64_t hash = 0;
    crypto_shorthash_siphash24((uint8_t *)&hash, bytes, size, no_secret);
    return hash ? GINT64_FROM_LE(hash) : 1;
}

static int64_t hash_text(const char *text)
{
    return text ? reading_hash(text, strlen(text)) : 0;
}

static const char *subject_id(const Site *site, const Reading *reading)
{
    if (reading->sensor != SITE_NONE)
        return site->sensors.items[reading->sensor].id;
    return reading->zone != SITE_NONE ? site->zones.items[reading->zone].id : "site";
}

/* The value is part of the key, so that a corrected count reaches the journal. */
int64_t reading_key(const Site *site, const Reading *reading, const char *id)
{
    bool dated = !isnan(reading->time_s);
    if (!id && (!dated || reading->kind == READING_CROSSING))
        return 0;
    int64_t parts[] = {reading->kind,
                       hash_text(subject_id(site, reading)),
                       hash_text(reading->track),
                       hash_text(id),
                       dated ? llround(reading->time_s * 1e3) : -1,
                       llround(reading->span_s * 1e3),
                       reading->kind == READING_POSITION ? 0 : llround(reading->value * 1e3),
                       llround(reading->fix.x * 1e7),
                       llround(reading->fix.y * 1e7)};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i] = GINT64_TO_LE(parts[i]);
    return reading_hash(parts, sizeof parts);
}
