/*
 * Visits made whole for learning from. Each journey enters at a gate, makes its stops and leaves by
 * a gate, unless the recording began or ended in the middle of it.
 */
#pragma once

#include "feed/visits.h"
#include "site/routes.h"

typedef struct {
    uint32_t place;
    uint32_t from; /* the stop before; SITE_OUTSIDE for the first; SITE_NONE if not recorded */
    uint32_t next; /* the stop after, or the gate left by; SITE_NONE if not recorded */
    bool leaves;
    double arrive_s, leave_s;
    double next_s;    /* when it reached `next` */
    double entered_s; /* NAN if not recorded */
} JourneyStop;

typedef struct {
    ARRAY(JourneyStop) stops;
    double first_s, last_s;
} Journeys;

/* Adds to `journeys`, which starts zeroed. Moves that no route allows are left out. */
void journeys_add(Journeys *journeys, const Site *site, const Routes *routes, const Visits *visits);
void journeys_clear(Journeys *journeys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journeys, journeys_clear)
