#include "feed/feed.h"

#include <math.h>

struct Feed {
    const Site *site;
    FeedOptions options;
    FeedStatus *statuses;
};

Feed *feed_create(const Site *site, FeedOptions options, Error *error)
{
    (void)error;
    Feed *feed = g_new(Feed, 1);
    *feed = (Feed){site, options, g_new(FeedStatus, site->sensors.count)};
    for (size_t i = 0; i < site->sensors.count; i++)
        feed->statuses[i] = (FeedStatus){.heard_s = NAN, .skew_s = NAN};
    return feed;
}

void feed_free(Feed *feed)
{
    if (feed)
        g_free(feed->statuses);
    g_free(feed);
}

void feed_accept(Feed *feed, const Reading *reading, Observations *observations, Findings *findings)
{
    (void)findings;
    double time_s = isnan(reading->time_s) ? reading->arrival_s : reading->time_s;
    if (!feed->options.data_clock)
        time_s = fmin(time_s, reading->arrival_s);
    if (reading->sensor != SITE_NONE && !reading->retained) {
        feed->statuses[reading->sensor].heard_s = reading->arrival_s;
        feed->statuses[reading->sensor].skew_s = reading->time_s - reading->arrival_s;
    }
    observations_add(observations, (Observation){.time_s = time_s,
                                                 .sensor = reading->sensor,
                                                 .zone = reading->zone,
                                                 .value = reading->value,
                                                 .span_s = reading->span_s,
                                                 .track = reading->track,
                                                 .fix = reading->fix});
}

void feed_advance(Feed *feed, double time_s, Observations *observations)
{
    (void)feed, (void)time_s, (void)observations;
}

FeedStatus feed_status(const Feed *feed, uint32_t sensor)
{
    return feed->statuses[sensor];
}

void feed_transfer(Feed *feed, Archive *archive)
{
    size_t count = archive_count(archive, feed->site->sensors.count, sizeof(FeedStatus));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *id = archive->loading ? NULL : g_strdup(feed->site->sensors.items[i].id);
        archive_string(archive, &id);
        uint32_t sensor = site_find_sensor(feed->site, id);
        FeedStatus gone;
        archive_bytes(archive, sensor == SITE_NONE ? &gone : &feed->statuses[sensor], sizeof gone);
    }
}
