/* Learns habits from visitors' journeys. */
#pragma once

#include "learn/habits.h"
#include "learn/journeys.h"

/* `habits` starts as the guess, which stands wherever the journeys say little. */
void habits_fit(Habits *habits, const Site *site, const Routes *routes, const Journeys *journeys);

/*
 * When those who are left set off for the exits, from the local times at which people did so, on
 * `days` days. NAN unless the site stands empty for a good part of each day.
 */
float habits_find_closing_s(const float *departures_by_minute, double days);
