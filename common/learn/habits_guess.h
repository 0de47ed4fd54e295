/* Habits for a venue with no history, from its distances and attractions. */
#pragma once

#include "learn/habits.h"

/* Fills a zeroed `habits`: a general situation for each place, and one for each gate's entrants. */
void habits_guess(Habits *habits, const Site *site, const Routes *routes);
