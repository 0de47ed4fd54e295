/*
 * Invented visitors, who follow rules that no choice model is told. Each has one of three tastes,
 * a dislike of travel and a budget of time of their own. They never go back to a place, and most
 * leave by the gate that they came in by.
 */
#pragma once

#include "feed/visits.h"
#include "site/routes.h"

enum { TOURIST_SLOT_S = 600, TOURIST_DAY_SLOTS = DAY_S / TOURIST_SLOT_S };

typedef struct {
    Visits visits;
    double *people; /* [slot of the local day][zone], on the mean day */
} Tourists;

/* `tastes` seeds what each taste likes, and `seed` who comes. */
Tourists tourists_simulate(const Site *site, int32_t first_day, size_t days, uint64_t tastes,
                           uint64_t seed);
void tourists_clear(Tourists *tourists);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tourists, tourists_clear)
