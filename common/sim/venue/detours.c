#include "sim/venue/detours.h"

#include <math.h>
#include <string.h>

#include "sim/venue/agent.h"

/* The place itself if it has a way out, or if no place near it has. */
static uint16_t find_refuge(const Ways *old, const Ways *new, uint16_t from)
{
    uint16_t refuge = from;
    float least_s = new->places[from].way_out == SITE_NONE ? INFINITY : 0;
    for (size_t place = 0; place < old->routes->place_count && least_s > 0; place++)
        if (new->places[place].way_out != SITE_NONE &&
            routes_travel_s(old->routes, from, place) < least_s) {
            least_s = routes_travel_s(old->routes, from, place);
            refuge = (uint16_t)place;
        }
    return refuge;
}

static bool leg_remains(const Ways *old, const Ways *new, uint16_t index)
{
    const Leg *leg = &old->routes->legs[index];
    return index < new->routes->leg_count &&new->routes->legs[index].from ==
           leg->from &&new->routes->legs[index].to == leg->to &&new->places[leg->to].way_out !=
           SITE_NONE;
}

/* Returns when the agent is now due. */
static float redirect(Agent *agent, const Ways *old, const Ways *new, float due_s, float now_s)
{
    bool walking = agent_is_walking(agent);
    uint32_t next = walking ? old->routes->legs[agent->leg].to : agent->at;
    bool stopped = new->places[agent->at].way_out == SITE_NONE ||
                   (walking && !leg_remains(old, new, agent->leg));
    bool thwarted = agent->phase == PHASE_STAYING
                        ? new->places[agent->at].closed
                        : new->places[agent->goal].closed ||
                              isinf(routes_travel_s(new->routes, next, agent->goal));
    agent->on_foot = false;
    agent->lost = agent->lost || stopped || thwarted;
    if (agent->phase == PHASE_STAYING)
        agent->situation = ways_situation(new, agent->at, old->situations[agent->situation].from);
    if (!stopped && (!thwarted || walking))
        return due_s;

    Random dice = agent_dice(agent);
    agent->at = agent->situation = find_refuge(old, new, agent->at);
    agent->phase = PHASE_STAYING;
    return now_s + CLEARING_S * uniform_float(&dice);
}

static void carry_queues(Crowd *fitted, const Crowd *crowd, const Ways *old, const Ways *new)
{
    for (size_t i = 0; i < old->bottlenecks.list.count; i++) {
        const Bottleneck *was = &old->bottlenecks.list.items[i];
        uint32_t now = was->kind != COUNTER_LEG || was->index < new->routes->leg_count
                           ? bottleneck_at(&new->bottlenecks, was->kind, was->index)
                           : SITE_NONE;
        if (now != SITE_NONE)
            fitted->queues.items[now] = crowd->queues.items[i];
    }
}

void detours_take(Crowd *crowd, const Ways *old, const Ways *new, float now_s)
{
    Crowd fitted;
    crowd_init(&fitted, new, crowd->random);
    fitted.ended = crowd->ended;
    if (fitted.place_count == crowd->place_count)
        memcpy(fitted.passed, crowd->passed,
               MIN(fitted.counter_count, crowd->counter_count) * sizeof *crowd->passed);
    carry_queues(&fitted, crowd, old, new);
    ARRAY_COPY(&fitted.agents, &crowd->agents);
    ARRAY_COPY(&fitted.due_s, &crowd->due_s);
    for (size_t i = 0; i < fitted.agents.count; i++) {
        Agent *agent = &fitted.agents.items[i];
        fitted.due_s.items[i] = redirect(agent, old, new, fitted.due_s.items[i], now_s);
        fitted.people[agent->at]++;
    }
    crowd_clear(crowd);
    *crowd = fitted;
}
