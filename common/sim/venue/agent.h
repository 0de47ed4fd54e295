/* What one agent does next. For crowd.c and the files that help it; others go through crowd.h. */
#pragma once

#include "sim/venue/crowd.h"

/* People who must leave a place take about this long to set off. */
#define CLEARING_S 120.0F

static inline float uniform_float(Random *random)
{
    return (float)(int32_t)(random_bits(random) >> 40) * 0x1p-24F;
}

/*
 * An agent's random numbers follow from its key, so that it meets the same luck at its nth stop in
 * a scenario as in the baseline, whatever the others do.
 */
static inline Random agent_dice(Agent *agent)
{
    return (Random){(uint64_t)agent->key++ << 32};
}

static inline float agent_leg_s(const Agent *agent, const Leg *leg)
{
    return leg->walk_m * agent->pace_s_per_m + leg->ride_s;
}

Agent agent_create(const Habits *habits, uint16_t place, float now_s, Random *random);

/* Each of these returns when the agent is next due: NAN once it has left. */

/* Begins a stay where the agent is. `from` is a place, or SITE_OUTSIDE. */
float agent_stay(Agent *agent, const Conditions *conditions, uint32_t from, float now_s);
float agent_end_of_stay_s(Agent *agent, const Conditions *conditions, float now_s, float stay_s);

/* Takes the next step towards its goal, bottleneck or not: a leg, a stay or the way out. */
float agent_proceed(Agent *agent, Crowd *crowd, const Conditions *conditions, float now_s);

/* Makes every move that is due, but stops short at a bottleneck, in PHASE_JOINING. */
float agent_run(Agent *agent, Crowd *crowd, const Conditions *conditions, float due_s);

/* The bottleneck at its next step, or SITE_NONE. */
uint32_t agent_bottleneck(const Agent *agent, const Ways *ways);
