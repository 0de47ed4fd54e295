/*
 * Turns tracks into visits on a floor that the places' polygons tile. There nobody is ever between
 * places, so each crossing of a polygon is a stop, and the walking is part of it.
 */
#pragma once

#include "feed/observation.h"
#include "feed/visits.h"

/* Whether nearly all of the fixes lie within the polygon of some place. */
bool crossings_apply(const Site *site, const Observations *tracks);

/* Adds to `visits`. `tracks` is in order of time. */
void crossings_find_visits(const Site *site, const Observations *tracks, Visits *visits);
