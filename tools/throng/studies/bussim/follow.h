/* Follows a run of BusSim with the particle filter, and scores predictions of it. */
#pragma once

#include "tools/throng/studies/bussim/model.h"

enum { PUBLISHED_PARTICLES = 500 };

/* Each step's prediction rests on the true positions up to the step before, and on nothing else. */
void bussim_follow(const BusParameters *calibrated, const BusTable *truth, size_t particles,
                   uint64_t seed, BusTable *predicted);

/* In the first two, a position that is off the route counts as 0. */
typedef struct {
    double published_m; /* the size of the mean error, in which opposite errors cancel */
    double rmse_m;
    double rmse_on_route_m; /* while the bus is on the route in both */
} BusErrors;

BusErrors bussim_errors(const BusTable *predicted, const BusTable *truth);
