/*
 * The stage after the journal: readings become observations. It takes differences of running
 * totals, sees through resets and wrong clocks, gathers what comes faster than a sensor's
 * interval, and speaks for sources whose silence means "unchanged".
 *
 * A feed is a pure function of the calls made to it, so its state belongs in every snapshot. For
 * each step: feed_accept each new reading in the journal's order, feed_advance to the step's
 * time, then observations_sort. One thread at a time may use a feed.
 */
#pragma once

#include "base/archive.h"
#include "feed/reading.h"

enum { FEED_MAX_TRACKS = 200000 }; /* heard from in the last ten minutes */

typedef struct Feed Feed;

typedef struct {
    /* The readings' own times are the clock, so none is judged against its arrival. */
    bool data_clock;
    /* For an export: every count, level and fix stands alone, and no silence is filled. */
    bool every_reading;
} FeedOptions;

typedef struct {
    double heard_s;   /* when its last reading arrived, replays aside; NAN if none has */
    double skew_s;    /* how far that reading's time was ahead of its arrival; NAN if unknown */
    bool clock_fault; /* its times are being replaced */
    bool offline;
    uint64_t resets;
} FeedStatus;

Feed *feed_create(const Site *site, FeedOptions options, Error *error);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

/*
 * Adds what the reading yields now, which may be nothing. The caller has dropped repeats of a key.
 * Unless the feed is on the data clock, no observation is dated after the reading's arrival.
 */
void feed_accept(Feed *feed, const Reading *reading, Observations *observations,
                 Findings *findings);

/* Adds what has fallen due by `time_s`. */
void feed_advance(Feed *feed, double time_s, Observations *observations);

FeedStatus feed_status(const Feed *feed, uint32_t sensor);

/* Saves or loads the whole state. Loading needs a new feed of the same site. */
void feed_transfer(Feed *feed, Archive *archive);
