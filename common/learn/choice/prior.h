/*
 * A movement prior, for sites that have no fine tracks. Coarse sequences say which zones people
 * went through, and when. Each is drafted many times over into a visit of places, by attraction
 * and distance. The drafts are then reweighted until they pass the site's counters in the
 * proportions that those really counted, and a sample of them stands in for a history of visits.
 */
#pragma once

#include "learn/history.h"

/*
 * Reads `options->sequences_path`, a CSV file of `visitor,time,zone`, and adds to `visits`. A zone
 * that the site does not have is outside it. `counts` may be empty.
 */
bool prior_add_visits(const Site *site, const Observations *counts, const FitOptions *options,
                      Visits *visits, Error *error);
