/*
 * What a venue is to follow from some time on: scenarios, their changes, and the ways of each
 * period in which the paths and places stay as they are. It never changes once made.
 */
#pragma once

#include "sim/venue/changes.h"
#include "sim/venue/ways.h"

enum { AGENDA_MAX_PERIODS = 48 };

typedef struct {
    double from_s;
    double *speeds, *appeal; /* see ways_alter */
    Ways *ways;
} Period;

typedef struct {
    cJSON *scenarios; /* see changes_read */
    Changes changes;
    ARRAY(Period) periods; /* at least one */
} Agenda;

/* Counted references, like the ways. */
Agenda *agenda_create(const Site *site, Ways *usual, const cJSON *scenarios, bool last_muted,
                      double from_s, Error *error);
Agenda *agenda_ref(Agenda *agenda);
void agenda_unref(Agenda *agenda);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Agenda, agenda_unref)

/* Finds what agenda_create would, without the cost of making ways. */
bool agenda_check(const Site *site, const cJSON *scenarios, double from_s, Error *error);

Ways *agenda_ways_at(const Agenda *agenda, double time_s);
