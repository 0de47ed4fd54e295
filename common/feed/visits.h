/* Visits: the places at which each of some visitors stopped, in order. */
#pragma once

#include "site/site.h"

/* Someone who is unseen for longer than this has left, and is back on another visit. */
#define VISIT_GAP_S (4.0 * HOUR_S)

typedef struct {
    uint32_t place;
    double arrive_s, leave_s;
} VisitStop;

/* A whole visit begins and ends with a stop at a gate; a real one may be cut short at either end.
 */
typedef struct {
    char *visitor;
    size_t first_stop, stop_count;
} Visit;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(Visit) list;
    ARRAY(VisitStop) stops;
} Visits;

/* Starts a visit, whose stops are those that visits_add_stop adds next. */
void visits_begin(Visits *visits, const char *visitor);
void visits_add_stop(Visits *visits, VisitStop stop);
/* Makes a visit of its own of each time that a visitor came back. */
void visits_split_returns(Visits *visits);
void visits_clear(Visits *visits);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visits, visits_clear)

static inline bool visit_ends_between(VisitStop stop, VisitStop next)
{
    return next.arrive_s - stop.leave_s > VISIT_GAP_S;
}

static inline const VisitStop *visit_stops(const Visits *visits, const Visit *visit)
{
    return visits->stops.items + visit->first_stop;
}
