#include "sim/venue/agent.h"

#include <math.h>

/* Choices are drawn by rejection, and by going through the options if that many tries fail. */
enum { CHOICE_TRIES = 12 };

Agent agent_create(const Habits *habits, uint16_t place, float now_s, Random *random)
{
    float slowness = 1 + habits->pace_spread * random_bell(random);
    return (Agent){.entered_s = now_s,
                   .pace_s_per_m = habits->pace_s_per_m * MAX(slowness, 0.3F),
                   .key = (uint32_t)random_bits(random),
                   .at = place,
                   .gate = place};
}

float agent_end_of_stay_s(Agent *agent, const Conditions *conditions, float now_s, float stay_s)
{
    if (now_s + stay_s < conditions->closes_s)
        return now_s + stay_s;
    Random dice = agent_dice(agent);
    return fmaxf(now_s, conditions->closes_s) + CLEARING_S * uniform_float(&dice);
}

float agent_stay(Agent *agent, const Conditions *conditions, uint32_t from, float now_s)
{
    Random dice = agent_dice(agent);
    agent->phase = PHASE_STAYING;
    agent->situation = ways_situation(conditions->ways, agent->at, from);
    float usual_s = ways_draw_s(conditions->ways->situations[agent->situation].dwell_s, &dice);
    return agent_end_of_stay_s(agent, conditions, now_s,
                               usual_s * conditions->dwell_factor[agent->at]);
}

static float acceptance_of(const Agent *agent, const Conditions *conditions, uint16_t place)
{
    bool returning = (agent->seen & seen_bit(place)) != 0 && place != agent->at;
    const float factors[] = {1, conditions->ways->return_factor};
    return conditions->acceptance[place] * factors[returning];
}

static uint16_t draw_place(const Agent *agent, const Conditions *conditions, Lottery lottery,
                           Random *dice)
{
    const Lots *lots = &conditions->ways->lots;
    if (lottery.lot_count == 1)
        return lots->columns.items[lottery.first_lot].own;
    for (int tries = 0; tries < CHOICE_TRIES; tries++) {
        uint16_t place = lots_draw(lots, lottery, dice);
        if (uniform_float(dice) < acceptance_of(agent, conditions, place))
            return place;
    }
    const Lot *columns = lots->columns.items + lottery.first_lot;
    const float *weights = lots->weights.items + lottery.first_lot;
    float left = 0;
    for (size_t i = 0; i < lottery.lot_count; i++)
        left += weights[i] * acceptance_of(agent, conditions, columns[i].own);
    left *= uniform_float(dice);
    size_t chosen = 0;
    for (; chosen + 1 < lottery.lot_count; chosen++) {
        left -= weights[chosen] * acceptance_of(agent, conditions, columns[chosen].own);
        if (left < 0)
            break;
    }
    return columns[chosen].own;
}

/* Someone who is lost keeps their mind: to leave if they were leaving, and else to go on. */
static void choose_goal(Agent *agent, const Conditions *conditions, float now_s)
{
    const Ways *ways = conditions->ways;
    const WaySituation *situation = &ways->situations[agent->situation];
    Random dice = agent_dice(agent);
    size_t progress = leave_progress(&ways->leaving, agent->seen_count, now_s - agent->entered_s);
    float odds =
        situation->leave_odds * conditions->leave_factor * ways->leaving.by_progress[progress];
    agent->origin = agent->at;
    agent->on_foot = false;
    agent->leaving = agent->leaving || now_s >= conditions->closes_s || isinf(odds) ||
                     (uniform_float(&dice) * (1 + odds) < odds && !agent->lost);
    agent->goal =
        draw_place(agent, conditions, agent->leaving ? situation->exits : situation->onward, &dice);
}

static void count_passing(Crowd *crowd, CounterKind kind, size_t index)
{
    crowd->passed[crowd_counter(crowd->place_count, kind, index)]++;
}

static uint16_t next_leg(const Agent *agent, const Ways *ways)
{
    return routes_first_leg(agent->on_foot ? ways->on_foot : ways->routes, agent->at, agent->goal);
}

uint32_t agent_bottleneck(const Agent *agent, const Ways *ways)
{
    uint16_t leg = next_leg(agent, ways);
    return leg != ROUTE_NONE
               ? bottleneck_at(&ways->bottlenecks, COUNTER_LEG, leg)
               : bottleneck_at(&ways->bottlenecks, agent->leaving ? COUNTER_LEFT : COUNTER_STOPPED,
                               agent->at);
}

static float leave(const Agent *agent, Crowd *crowd, float now_s)
{
    count_passing(crowd, COUNTER_LEFT, agent->at);
    crowd->ended.visits++;
    crowd->ended.length_s += now_s - agent->entered_s;
    crowd->ended.places_seen += agent->seen_count;
    return NAN;
}

static float stop(Agent *agent, Crowd *crowd, const Conditions *conditions, float now_s)
{
    /* Where places share bits, a set one says little. */
    bool first_time = !(agent->seen & seen_bit(agent->at)) || crowd->place_count > 64;
    agent->seen_count = (uint8_t)MIN(agent->seen_count + first_time, UINT8_MAX);
    agent->seen |= seen_bit(agent->at);
    count_passing(crowd, COUNTER_STOPPED, agent->at);
    return agent_stay(agent, conditions, agent->origin, now_s);
}

static inline float proceed(Agent *agent, Crowd *crowd, const Conditions *conditions, float now_s)
{
    uint16_t leg = next_leg(agent, conditions->ways);
    if (leg == ROUTE_NONE)
        return agent->leaving ? leave(agent, crowd, now_s) : stop(agent, crowd, conditions, now_s);
    agent->leg = leg;
    agent->phase = PHASE_BEFORE_MIDDLE;
    return now_s + agent_leg_s(agent, &conditions->ways->routes->legs[leg]) / 2;
}

float agent_proceed(Agent *agent, Crowd *crowd, const Conditions *conditions, float now_s)
{
    return proceed(agent, crowd, conditions, now_s);
}

float agent_run(Agent *agent, Crowd *crowd, const Conditions *conditions, float due_s)
{
    const Ways *ways = conditions->ways;
    while (due_s <= conditions->until_s) {
        if (agent->phase == PHASE_BEFORE_MIDDLE) {
            const Leg *leg = &ways->routes->legs[agent->leg];
            count_passing(crowd, COUNTER_LEG, agent->leg);
            agent->at = (uint16_t)leg->to;
            agent->phase = PHASE_AFTER_MIDDLE;
            due_s += agent_leg_s(agent, leg) / 2;
            if (due_s > conditions->until_s)
                break;
        }
        if (agent->phase == PHASE_AFTER_MIDDLE)
            count_passing(crowd, COUNTER_REACHED, agent->at);
        if (agent->lost)
            agent->situation = agent->at;
        if (agent->phase == PHASE_STAYING || agent->lost)
            choose_goal(agent, conditions, due_s);
        agent->lost = false;
        if (conditions->crowded && agent_bottleneck(agent, ways) != SITE_NONE) {
            agent->phase = PHASE_JOINING;
            break;
        }
        due_s = proceed(agent, crowd, conditions, due_s);
    }
    return due_s;
}
