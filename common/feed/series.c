#include "feed/series.h"

#include <math.h>
#include <string.h>

enum { REMEMBERED = 120 }; /* how many readings back a correction is known for one */

#define NEARLY 0.75       /* of an interval, so that jitter does not skip every other reading */
#define BRIEF_SPAN_S 5.0  /* people who passed are told after this long at most */
#define NEWS_DEVIATIONS 3 /* a level that moves this far is told at once... */
#define NEWS_GAP_S 1.0    /* ...unless it flickers */

Series series_create(uint32_t sensor, double interval_s, double level_gap_s)
{
    return (Series){sensor, interval_s, level_gap_s,
                    .state = {.gathered = {0, NAN, NAN},
                              .level = {.time_s = -INFINITY, .value = NAN},
                              .level_told_s = -INFINITY,
                              .late_level_told_s = -INFINITY}};
}

void series_clear(Series *series)
{
    ARRAY_CLEAR(&series->recent);
}

void series_transfer(Series *series, Archive *archive)
{
    ARCHIVE_ARRAY(archive, &series->recent);
    ARCHIVE_VALUE(archive, series->state);
}

static Observation observation_of(const Series *series, Sample sample)
{
    return (Observation){.time_s = sample.time_s,
                         .sensor = series->sensor,
                         .zone = SITE_NONE,
                         .value = sample.value,
                         .span_s = sample.span_s};
}

static void tell(Series *series, Sample sample, Observations *observations)
{
    if (series->recent.count >= (size_t)2 * REMEMBERED) {
        memmove(series->recent.items, series->recent.items + series->recent.count - REMEMBERED,
                REMEMBERED * sizeof(Told));
        series->recent.count = REMEMBERED;
    }
    ARRAY_PUSH(&series->recent, (Told){sample, sample.value, sample.value});
    series->state.newest_stamp_s = fmax(series->state.newest_stamp_s, sample.stamp_s);
    observations_add(observations, observation_of(series, sample));
}

static bool correct(const Series *series, Told *told, double value, Observations *observations)
{
    told->sample.value = value;
    if (value == told->told)
        return false;
    Observation correction = observation_of(series, told->sample);
    correction.corrects = true;
    correction.replaced_value = told->told;
    observations_add(observations, correction);
    told->told = value;
    return true;
}

static Told *find_stamp(const Series *series, double stamp_s)
{
    if (stamp_s <= series->state.newest_stamp_s)
        ARRAY_EACH (told, &series->recent)
            if (told->sample.stamp_s == stamp_s)
                return told;
    return NULL;
}

bool series_add_count(Series *series, Sample sample, Observations *observations)
{
    Told *earlier = find_stamp(series, sample.stamp_s);
    if (earlier)
        return correct(series, earlier, sample.value, observations);
    tell(series, sample, observations);
    return true;
}

void series_redate(Series *series, double stamp_s, double time_s, Observations *observations)
{
    Told *told = find_stamp(series, stamp_s);
    if (!told)
        return;
    Sample newer = {NAN, time_s, told->sample.span_s, told->sample.value};
    if (correct(series, told, told->first_value, observations))
        tell(series, newer, observations);
}

static void tell_level(Series *series, Sample sample, Observations *observations)
{
    series->state.level_is_held = false;
    series->state.level_told = sample.value;
    series->state.level_told_s = sample.time_s;
    tell(series, sample, observations);
}

static bool is_news(const Series *series, Sample level)
{
    double gap_s = level.time_s - series->state.level_told_s;
    double told = series->state.level_told;
    return gap_s >= series->level_gap_s || series->level_gap_s == 0 ||
           (gap_s >= NEWS_GAP_S && fabs(level.value - told) > NEWS_DEVIATIONS * sqrt(told + 1));
}

bool series_add_level(Series *series, Sample sample, Observations *observations)
{
    bool newest = sample.time_s >= series->state.level.time_s;
    if (newest)
        series->state.level = sample;
    Told *earlier = find_stamp(series, sample.stamp_s);
    if (earlier)
        return correct(series, earlier, sample.value, observations);
    if (newest && is_news(series, sample)) {
        tell_level(series, sample, observations);
    } else if (newest) {
        series->state.level_is_held = true;
    } else if (fabs(sample.time_s - series->state.late_level_told_s) >= series->level_gap_s) {
        series->state.late_level_told_s = sample.time_s;
        tell(series, sample, observations);
    }
    return true;
}

static double brief_span_s(const Series *series)
{
    return fmin(BRIEF_SPAN_S, NEARLY * series->interval_s);
}

static bool gathered_is_due(const Series *series, double time_s)
{
    return time_s - series->state.gathered.from_s >=
           (series->state.gathered.people > 0 ? brief_span_s(series) : NEARLY * series->interval_s);
}

static void tell_gathered(Series *series, double to_s, Observations *observations)
{
    double span_s = to_s - series->state.gathered.from_s;
    tell(series, (Sample){NAN, to_s, span_s, series->state.gathered.people}, observations);
    series->state.gathered.people = 0;
    series->state.gathered.from_s = series->state.gathered.to_s = to_s;
}

static bool has_gathered(const Series *series)
{
    return series->state.gathered.people > 0 ||
           series->state.gathered.to_s > series->state.gathered.from_s;
}

static double gathered_end_s(const Series *series)
{
    return fmax(series->state.gathered.to_s, series->state.gathered.from_s + brief_span_s(series));
}

/* A backlog belongs to the spans in which it happened, or it would look like a surge. */
static bool add_to_past(Series *series, double people, double time_s)
{
    if (time_s < series->state.gathered.from_s - series->interval_s)
        ARRAY_EACH (told, &series->recent)
            if (time_s > told->sample.time_s - told->sample.span_s &&
                time_s <= told->sample.time_s) {
                told->sample.value += people;
                series->state.has_untold = true;
                return true;
            }
    return false;
}

void series_gather(Series *series, double people, double from_s, double to_s,
                   Observations *observations)
{
    if (add_to_past(series, people, to_s))
        return;
    if (has_gathered(series) && from_s > gathered_end_s(series))
        tell_gathered(series, gathered_end_s(series), observations);
    if (!has_gathered(series))
        series->state.gathered.from_s = fmax(series->state.gathered.from_s, from_s);
    if (isnan(series->state.gathered.from_s))
        series->state.gathered.from_s = to_s - BRIEF_SPAN_S;
    series->state.gathered.people += people;
    series->state.gathered.to_s = fmax(series->state.gathered.to_s, to_s);
    if (gathered_is_due(series, to_s))
        tell_gathered(series, series->state.gathered.to_s, observations);
}

static void advance_level(Series *series, double time_s, bool unchanged, Observations *observations)
{
    if (time_s - series->state.level_told_s < series->level_gap_s)
        return;
    if (unchanged && !isnan(series->state.level.value))
        tell_level(series, (Sample){NAN, time_s, 0, series->state.level.value}, observations);
    else if (series->state.level_is_held)
        tell_level(series, series->state.level, observations);
}

void series_advance(Series *series, double time_s, bool unchanged, Observations *observations)
{
    if (series->state.has_untold)
        ARRAY_EACH (told, &series->recent)
            correct(series, told, told->sample.value, observations);
    series->state.has_untold = false;
    advance_level(series, time_s, unchanged, observations);
    if ((unchanged || has_gathered(series)) && gathered_is_due(series, time_s))
        tell_gathered(
            series, unchanged ? fmax(time_s, series->state.gathered.to_s) : gathered_end_s(series),
            observations);
}
