/*
 * Turns raw tracks into visits by finding where each track stays still.
 *
 * A stay is a minute or more within 20 m, at the place that covers that spot or else the nearest
 * within reach. A running median removes stray fixes first. A gap in the signal that ends where it
 * began counts as staying, and one of several hours ends the visit. A visit begins and ends at the
 * gates that its track passes before its first stay and after its last, where it passes any.
 */
#pragma once

#include "feed/observation.h"
#include "feed/visits.h"

/* Adds to `visits`. `tracks` is in order of time; whatever in it is not a fix is passed over. */
void stays_find_visits(const Site *site, const Observations *tracks, Visits *visits);
