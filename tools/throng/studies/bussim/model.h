/*
 * BusSim (Kieu, Malleson and Heppenstall 2020), as the authors' program runs it: 20 buses on a
 * straight route of 20 stops, in steps of 10 s. Buses meet only through the time of each stop's
 * latest visit, which is what bunches them.
 */
#pragma once

#include <stdbool.h>

#include "base/random.h"

enum { BUSSIM_STEPS = 600, BUSSIM_BUSES = 20, BUSSIM_STOPS = 20 };

#define BUSSIM_STEP_S 10.0F
#define BUSSIM_ROUTE_M 40000.0F
#define BUSSIM_TRUE_SPEED_M_PER_S 14.0F

typedef struct {
    float speed_m_per_s;
    float arrivals_per_s[BUSSIM_STOPS], alighting[BUSSIM_STOPS];

    /* Only in the truth, whose arrival rates are drawn anew at every step; otherwise 0. */
    float most_arrivals_per_min;
    float drift; /* the share by which traffic slows and demand grows over the run */
} BusParameters;

typedef struct {
    enum { BUS_IDLE, BUS_MOVING, BUS_DWELLING, BUS_FINISHED } status;
    float x_m, speed_m_per_s, load, leaves_s;
    int served; /* the last stop */
} Bus;

typedef struct {
    BusParameters parameters;
    float time_s;
    Bus buses[BUSSIM_BUSES];
    float visited_s[BUSSIM_STOPS]; /* 0: not yet */
    Random random;
} BusSim;

/* A value for each bus at each step. */
typedef struct {
    float m[BUSSIM_STEPS][BUSSIM_BUSES];
} BusTable;

/* Passengers as the paper draws them, and the true speed. */
BusParameters bussim_draw_parameters(float most_arrivals_per_min, Random *random);

BusSim bussim_start(const BusParameters *parameters, uint64_t seed);
void bussim_step(BusSim *sim);
void bussim_run(const BusParameters *parameters, uint64_t seed, BusTable *positions);

/* The stop within whose reach a bus is, or -1. */
int bussim_stop_at(float x_m);

static inline float uniform_between(Random *random, float least, float most)
{
    return least + (most - least) * (float)random_uniform(random);
}
