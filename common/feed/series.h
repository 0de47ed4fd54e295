/*
 * What one counting sensor tells the twin, and when. People who were gathered come in spans that
 * do not overlap, levels no more often than they are news, and each correction marked as one.
 * Private to the feed.
 */
#pragma once

#include "base/archive.h"
#include "feed/observation.h"

/* `stamp_s` is the device's own time for it, by which a correction is known; NAN if undated. */
typedef struct {
    double stamp_s, time_s, span_s, value;
} Sample;

typedef struct {
    Sample sample;
    double told;        /* the value that the twin has, which may lag behind */
    double first_value; /* before any correction */
} Told;

typedef struct {
    uint32_t sensor;
    double interval_s;
    double level_gap_s; /* levels that come closer together are thinned */

    ARRAY(Told) recent;
    struct {
        double newest_stamp_s;
        bool has_untold; /* some of `recent` have grown */
        struct {
            double people, from_s, to_s;
        } gathered;
        Sample level; /* the newest */
        bool level_is_held;
        double level_told, level_told_s, late_level_told_s;
    } state;
} Series;

Series series_create(uint32_t sensor, double interval_s, double level_gap_s);
void series_clear(Series *series);
void series_transfer(Series *series, Archive *archive);

/* Each is false for a repeat of what the twin has been told. */
bool series_add_count(Series *series, Sample sample, Observations *observations);
bool series_add_level(Series *series, Sample sample, Observations *observations);

/* What passed for a correction of `stamp_s` was a new count, which arrived at `time_s`. */
void series_redate(Series *series, double stamp_s, double time_s, Observations *observations);

/* Adds people who passed between the two times. A `from_s` of NAN is the end of the last span. */
void series_gather(Series *series, double people, double from_s, double to_s,
                   Observations *observations);

/* Tells what is due. With `unchanged`, the device's silence means that nothing has happened. */
void series_advance(Series *series, double time_s, bool unchanged, Observations *observations);
