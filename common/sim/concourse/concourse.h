/*
 * The concourse model: people on an open floor; docs/concourse.md gives the method. It is used
 * through `concourse_sim`. The calls here are for studies, in which the twin is told who is coming.
 */
#pragma once

#include "sim/sim.h"

extern const SimKind concourse_sim;

typedef struct {
    Point start;
    double start_s; /* they step on to the floor in the first tick that begins after this */
    uint32_t exit;  /* a place that is a gate */
    double top_speed_m_per_s;
} Itinerary;

/* Adds a track that every member knows the plans of. The sim must have started. */
void concourse_enrol(Sim *sim, const char *id, Itinerary itinerary);

/* Where member 0, which plays the truth, has a track. False if they are not on the floor. */
bool concourse_locate(const Sim *sim, const char *id, Point *at);

/* What a member's people have done since it was made, modulo 2³². */
typedef struct {
    uint32_t steps;
    uint32_t collisions; /* speeds that were blocked */
    uint32_t sidesteps;  /* StationSim's wiggles */
} ConcourseEffort;

ConcourseEffort concourse_effort(const Sim *sim, size_t member);
