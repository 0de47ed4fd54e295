#include "sim/concourse/roster.h"

#define ENTRIES_MEMORY_S 600.0
#define MISSES_MEMORY 2000.0 /* fixes */

/* How many seconds of watching it takes to move a gate's arrivals half way from the usual. */
#define KNOWN_DEMAND_S 120.0
#define GUESSED_DEMAND_S 2.0

static void index_track(Roster *roster, uint32_t track)
{
    g_hash_table_replace(roster->indices, roster->tracks.items[track].id,
                         g_memdup2(&track, sizeof track));
}

static void index_tracks(Roster *roster)
{
    roster->indices = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (uint32_t track = 0; track < roster->tracks.count; track++)
        index_track(roster, track);
}

static size_t trackers_size(const Roster *roster)
{
    return (roster->plan->site->sensors.count + 1) * sizeof(Tracker);
}

static size_t entries_size(const Roster *roster)
{
    return roster->plan->floor.gates.count * sizeof(Entries);
}

Roster roster_create(const Plan *plan)
{
    Roster roster = {.plan = plan};
    roster.trackers = g_malloc0(trackers_size(&roster));
    roster.entries = g_malloc0(entries_size(&roster));
    index_tracks(&roster);
    roster_start_afresh(&roster);
    return roster;
}

Roster roster_copy(const Roster *roster)
{
    Roster copy = *roster;
    copy.trackers = g_memdup2(roster->trackers, trackers_size(roster));
    copy.entries = g_memdup2(roster->entries, entries_size(roster));
    ARRAY_COPY(&copy.tracks, &roster->tracks);
    ARRAY_EACH (track, &copy.tracks)
        track->id = g_strdup(track->id);
    index_tracks(&copy);
    return copy;
}

void roster_clear(Roster *roster)
{
    g_hash_table_unref(roster->indices);
    ARRAY_EACH (track, &roster->tracks)
        g_free(track->id);
    ARRAY_CLEAR(&roster->tracks);
    g_free(roster->trackers);
    g_free(roster->entries);
}

static void transfer_track(const Roster *roster, Track *track, Archive *archive)
{
    uint8_t flags = (uint8_t)(track->enrolled | track->lost << 1);
    archive_string(archive, &track->id);
    ARCHIVE_VALUE(archive, track->sensor);
    ARCHIVE_VALUE(archive, track->fixed_s);
    ARCHIVE_VALUE(archive, track->heard_s);
    ARCHIVE_VALUE(archive, track->missed);
    ARCHIVE_VALUE(archive, flags);
    track->enrolled = flags & 1;
    track->lost = flags & 2;
    archive->failed |=
        track->sensor != SITE_NONE && track->sensor >= roster->plan->site->sensors.count;
}

void roster_transfer(Roster *roster, Archive *archive)
{
    archive_bytes(archive, roster->trackers, trackers_size(roster));
    archive_bytes(archive, roster->entries, entries_size(roster));
    ARCHIVE_VALUE(archive, roster->entries_s);
    ARCHIVE_VALUE(archive, roster->fresh_since_s);
    size_t count = archive_count(archive, roster->tracks.count, 2 * sizeof(double));
    for (uint32_t track = 0; track < count; track++) {
        if (archive->loading)
            ARRAY_PUSH(&roster->tracks, (Track){0});
        transfer_track(roster, &roster->tracks.items[track], archive);
        if (archive->loading)
            index_track(roster, track);
    }
}

uint32_t roster_find(const Roster *roster, const char *id)
{
    const uint32_t *track = g_hash_table_lookup(roster->indices, id);
    return track ? *track : SITE_NONE;
}

uint32_t roster_add(Roster *roster, const char *id)
{
    uint32_t track = (uint32_t)roster->tracks.count;
    ARRAY_PUSH(&roster->tracks,
               (Track){.id = g_strdup(id), .sensor = SITE_NONE, .fixed_s = -INFINITY});
    index_track(roster, track);
    return track;
}

void roster_remove(Roster *roster, uint32_t track)
{
    g_hash_table_remove(roster->indices, roster->tracks.items[track].id);
    g_free(roster->tracks.items[track].id);
    roster->tracks.items[track] = roster->tracks.items[--roster->tracks.count];
    if (track < roster->tracks.count)
        index_track(roster, track);
}

void roster_start_afresh(Roster *roster)
{
    for (size_t sensor = 0; sensor < roster->plan->site->sensors.count; sensor++)
        roster->trackers[sensor].heard_s = roster->trackers[sensor].listening_s = NAN;
    roster->entries_s = roster->fresh_since_s = NAN;
}

static double interval_s(const Roster *roster, uint32_t sensor)
{
    return roster->plan->site->sensors.items[sensor].interval_s;
}

static void expect_entries(Roster *roster, double to_s)
{
    const Plan *plan = roster->plan;
    double span_s = to_s - roster->entries_s;
    roster->entries_s = fmax(roster->entries_s, to_s);
    if (!(span_s > 0))
        return;
    float per_s[FLOOR_MAX_GATES];
    plan_usual_arrivals(plan, to_s, per_s);
    double kept = exp(-span_s / ENTRIES_MEMORY_S);
    for (size_t gate = 0; gate < plan->floor.gates.count; gate++) {
        Entries *entries = &roster->entries[gate];
        entries->seen *= kept;
        entries->expected = kept * entries->expected +
                            (1 - kept) * ENTRIES_MEMORY_S * plan->tracked_share * per_s[gate];
    }
}

void roster_hear(Roster *roster, uint32_t sensor, double time_s)
{
    Tracker *tracker = &roster->trackers[sensor];
    tracker->heard_s = time_s;
    if (isnan(tracker->listening_s))
        tracker->listening_s = time_s;
    expect_entries(roster, time_s);
}

void roster_note_fix(Roster *roster, uint32_t index, uint32_t sensor, double taken_s)
{
    Track *track = &roster->tracks.items[index];
    Tracker *tracker = &roster->trackers[sensor];
    if (taken_s <= track->fixed_s)
        return;
    if (track->sensor == sensor) {
        double due =
            fmax(round((tracker->heard_s - track->heard_s) / interval_s(roster, sensor)), 1);
        tracker->due += due - tracker->due / MISSES_MEMORY;
        tracker->missed += due - 1 - tracker->missed / MISSES_MEMORY;
    }
    *track = (Track){.id = track->id,
                     .sensor = sensor,
                     .fixed_s = taken_s,
                     .heard_s = tracker->heard_s,
                     .enrolled = track->enrolled};
}

bool roster_note_entry(Roster *roster, uint32_t sensor, Point at)
{
    const Tracker *tracker = &roster->trackers[sensor];
    if (tracker->heard_s - tracker->listening_s < 0.99 * interval_s(roster, sensor))
        return false;
    Entries *entries =
        &roster->entries[floor_nearest_gate(&roster->plan->floor, (float)at.x_m, (float)at.y_m)];
    entries->seen++;
    entries->fresh++;
    return true;
}

double roster_miss_chance(const Roster *roster, uint32_t sensor)
{
    const double prior_missed = 2, prior_due = 10, least = 0.03;
    const Tracker *tracker = &roster->trackers[sensor];
    return fmax((tracker->missed + prior_missed) / (tracker->due + prior_due), least);
}

void roster_scale_arrivals(const Roster *roster, float *per_s)
{
    const Plan *plan = roster->plan;

    for (size_t gate = 0; gate < plan->floor.gates.count; gate++) {
        double prior = per_s[gate] * (plan->demand_guessed ? GUESSED_DEMAND_S : KNOWN_DEMAND_S);
        const Entries *entries = &roster->entries[gate];
        if (prior > 0)
            per_s[gate] *= (float)((prior + entries->seen) / (prior + entries->expected));
    }
}
