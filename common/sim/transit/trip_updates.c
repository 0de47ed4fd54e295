#include "sim/transit/trip_updates.h"

#include <math.h>

#include "gtfs_realtime.pb-c.h"
#include "sim/transit/fleet.h"
#include "sim/transit/report.h"

typedef struct {
    Realtime__StopTimeUpdate update;
    Realtime__StopTimeEvent arrival;
} StopUpdate;

static void append(GByteArray *message, const ProtobufCMessage *part, size_t skipped_bytes)
{
    size_t size = protobuf_c_message_get_packed_size(part);
    g_autofree uint8_t *bytes = g_malloc(size);
    protobuf_c_message_pack(part, bytes);
    g_byte_array_append(message, bytes + skipped_bytes, (guint)(size - skipped_bytes));
}

GByteArray *trip_updates_begin(double time_s)
{
    Realtime__FeedHeader header = REALTIME__FEED_HEADER__INIT;
    header.gtfs_realtime_version = (char *)"2.0";
    header.has_incrementality = header.has_timestamp = true;
    header.timestamp = (uint64_t)time_s;
    Realtime__FeedMessage feed = REALTIME__FEED_MESSAGE__INIT;
    feed.header = &header;
    GByteArray *message = g_byte_array_new();
    append(message, &feed.base, 0);
    return message;
}

/* Messages that are laid end to end merge. The empty header, of two bytes, is left off. */
static void append_entity(GByteArray *message, Realtime__FeedEntity *entity)
{
    Realtime__FeedHeader header = REALTIME__FEED_HEADER__INIT;
    Realtime__FeedMessage feed = REALTIME__FEED_MESSAGE__INIT;
    feed.header = &header;
    feed.n_entity = 1;
    feed.entity = &entity;
    append(message, &feed.base, 2);
}

/* `row` is NULL for a stop that has no arrival time. */
static void describe_stop(StopUpdate *out, const Transit *transit, const Vehicle *vehicle,
                          uint32_t stop, const EstimateRow *row)
{
    Journey journey = journey_of(transit, vehicle);
    *out = (StopUpdate){REALTIME__STOP_TIME_UPDATE__INIT, REALTIME__STOP_TIME_EVENT__INIT};
    out->update.has_stop_sequence = out->update.has_schedule_relationship = true;
    out->update.stop_sequence = journey.calls[stop].sequence;
    out->update.stop_id =
        (char *)transit->timetable->gtfs->stops.items[journey.pattern->stops.items[stop]].id;
    if (!row) {
        out->update.schedule_relationship = stop < vehicle->tracker.missed_end
                                                ? REALTIME__STOP_TIME_UPDATE__RELATIONSHIP__SKIPPED
                                                : REALTIME__STOP_TIME_UPDATE__RELATIONSHIP__NO_DATA;
        return;
    }
    out->update.arrival = &out->arrival;
    out->arrival.has_time = out->arrival.has_uncertainty = true;
    out->arrival.time = llround(transit->sim.time_s + estimate_p50(row));
    out->arrival.uncertainty = (int32_t)ceil((estimate_p95(row) - estimate_p05(row)) / 2);
    out->arrival.has_delay = !journey.trip->by_frequency;
    out->arrival.delay = (int32_t)lround(arrival_delay_s(transit, &journey, row));
}

static size_t describe_stops(StopUpdate *stops, const Transit *transit, const Vehicle *vehicle,
                             const Estimate *estimate)
{
    const Tracker *tracker = &vehicle->tracker;
    Journey journey = journey_of(transit, vehicle);
    size_t count = 0, next = ROW_FIRST_ARRIVAL;
    int64_t earliest_s = 0;
    for (uint32_t stop = 0; stop <= journey.last; stop++) {
        const EstimateRow *row =
            next < estimate->rows.count && estimate->rows.items[next].index == stop
                ? &estimate->rows.items[next++]
                : NULL;
        if (!row && !tracker_misses(tracker, &journey, stop))
            continue;
        StopUpdate *each = &stops[count++];
        describe_stop(each, transit, vehicle, stop, row);
        /* The standard wants times to rise from stop to stop. */
        if (row) {
            int64_t later_s = MAX(earliest_s - each->arrival.time, 0);
            each->arrival.delay += (int32_t)later_s;
            earliest_s = (each->arrival.time += later_s) + 1;
        }
    }
    return count;
}

void trip_updates_add(GByteArray *message, const Transit *transit, const Vehicle *vehicle,
                      const Estimate *estimate)
{
    Journey journey = journey_of(transit, vehicle);
    g_autofree StopUpdate *stops = g_new(StopUpdate, journey.last + 1);
    g_autofree Realtime__StopTimeUpdate **list =
        g_new(Realtime__StopTimeUpdate *, journey.last + 1);
    size_t count = describe_stops(stops, transit, vehicle, estimate);
    for (size_t i = 0; i < count; i++)
        list[i] = &stops[i].update;

    g_autoptr(GDateTime) day =
        g_date_time_new_from_unix_utc((gint64)vehicle->departure.day * DAY_S);
    g_autofree char *date = g_date_time_format(day, "%Y%m%d");
    TimeText start = vehicle_start_time(transit, vehicle);
    Realtime__TripDescriptor trip = REALTIME__TRIP_DESCRIPTOR__INIT;
    trip.trip_id = (char *)journey.trip->id;
    trip.route_id = (char *)transit->timetable->gtfs->routes.items[journey.pattern->route].id;
    trip.start_date = date;
    trip.start_time = start.text;

    Realtime__TripUpdate update = REALTIME__TRIP_UPDATE__INIT;
    update.trip = &trip;
    update.n_stop_time_update = count;
    update.stop_time_update = list;
    update.has_timestamp = true;
    update.timestamp = (uint64_t)vehicle->tracker.heard.time_s;

    g_autofree char *name = vehicle_name(transit, vehicle);
    g_autofree char *id = g_strconcat(date, "/", name, NULL);
    Realtime__FeedEntity entity = REALTIME__FEED_ENTITY__INIT;
    entity.id = id;
    entity.trip_update = &update;
    append_entity(message, &entity);
}
