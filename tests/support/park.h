/* A small simulated park whose visitors follow a known rule, for testing what is learnt of them. */
#pragma once

#include "feed/visits.h"
#include "site/routes.h"

/* A gate "g", then places "p1" to "p8" along one path, 150 m apart, in zones "near" and "far". */
enum { PARK_PLACES = 9 };

/* `more` is further keys of the site file, each with a comma before it, or "". */
cJSON *park_document(const char *more);
Site *park_site(void);

/* The true odds of each next place, for someone at `at` who has stopped at the places in `seen`. */
void park_odds(const Routes *routes, uint32_t at, unsigned seen, double odds[PARK_PLACES]);

/* They enter from 09:00 to 13:00 UTC, on the days of the week from Monday 2026-06-01. */
void park_simulate(const Routes *routes, size_t visitors, uint64_t seed, Visits *visits);

/* Writes them as a CSV file of the test's own, and returns its path. */
const char *park_write_visits(const Site *site, const Visits *visits);
