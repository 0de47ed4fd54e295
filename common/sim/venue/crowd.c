#include "sim/venue/crowd.h"

#include <math.h>
#include <string.h>

/* Choices weighted by appeal are drawn by rejection, and the last try stands. */
enum { CHOICE_TRIES = 32, SCAN_BATCH = 256 };

/* People who are shut in at closing time take about this long to set off. */
#define CLEARING_S 120.0F

void crowd_init(Crowd *crowd, const Ways *ways, Random random)
{
    size_t places = ways->routes->place_count;
    size_t counters = crowd_counter(places, COUNTER_LEG, ways->routes->leg_count);
    *crowd = (Crowd){.random = random,
                     .people = g_new0(int32_t, places),
                     .passed = g_new0(uint32_t, counters),
                     .place_count = places,
                     .counter_count = counters};
}

void crowd_copy(Crowd *copy, const Crowd *crowd)
{
    *copy = *crowd;
    ARRAY_COPY(&copy->agents, &crowd->agents);
    ARRAY_COPY(&copy->due_s, &crowd->due_s);
    copy->people = g_memdup2(crowd->people, crowd->place_count * sizeof *crowd->people);
    copy->passed = g_memdup2(crowd->passed, crowd->counter_count * sizeof *crowd->passed);
}

void crowd_clear(Crowd *crowd)
{
    ARRAY_CLEAR(&crowd->agents);
    ARRAY_CLEAR(&crowd->due_s);
    g_clear_pointer(&crowd->people, g_free);
    g_clear_pointer(&crowd->passed, g_free);
}

void crowd_transfer(Crowd *crowd, Archive *archive)
{
    archive_expect(archive, crowd->counter_count);
    ARCHIVE_VALUE(archive, crowd->random);
    ARCHIVE_ARRAY(archive, &crowd->agents);
    ARCHIVE_ARRAY(archive, &crowd->due_s);
    archive_bytes(archive, crowd->people, crowd->place_count * sizeof *crowd->people);
    archive_bytes(archive, crowd->passed, crowd->counter_count * sizeof *crowd->passed);
    archive->failed |= crowd->agents.count != crowd->due_s.count;
}

void crowd_empty(Crowd *crowd)
{
    crowd->agents.count = crowd->due_s.count = 0;
    memset(crowd->people, 0, crowd->place_count * sizeof *crowd->people);
}

void crowd_shift(Crowd *crowd, float by_s)
{
    for (size_t i = 0; i < crowd->agents.count; i++) {
        crowd->agents.items[i].entered_s -= by_s;
        crowd->due_s.items[i] -= by_s;
    }
}

void crowd_add(Crowd *crowd, Agent agent, float due_s)
{
    ARRAY_PUSH(&crowd->agents, agent);
    ARRAY_PUSH(&crowd->due_s, due_s);
    size_t index = random_below(&crowd->random, (uint32_t)crowd->agents.count);
    ARRAY_LAST(&crowd->agents) = crowd->agents.items[index];
    ARRAY_LAST(&crowd->due_s) = crowd->due_s.items[index];
    crowd->agents.items[index] = agent;
    crowd->due_s.items[index] = due_s;
    crowd->people[agent.at]++;
}

void crowd_remove(Crowd *crowd, size_t index)
{
    crowd->people[crowd->agents.items[index].at]--;
    crowd->agents.items[index] = crowd->agents.items[--crowd->agents.count];
    crowd->due_s.items[index] = crowd->due_s.items[--crowd->due_s.count];
}

static float uniform(Random *random)
{
    return (float)(int32_t)(random_bits(random) >> 40) * 0x1p-24F;
}

static void count_passing(Crowd *crowd, CounterKind kind, size_t index)
{
    crowd->passed[crowd_counter(crowd->place_count, kind, index)]++;
}

static float end_of_stay_s(Crowd *crowd, const Conditions *conditions, float now_s, float stay_s)
{
    if (now_s + stay_s < conditions->closes_s)
        return now_s + stay_s;
    return fmaxf(now_s, conditions->closes_s) + CLEARING_S * uniform(&crowd->random);
}

static float begin_stay(Crowd *crowd, const Conditions *conditions, Agent *agent, uint32_t from,
                        float now_s)
{
    agent->phase = PHASE_STAYING;
    agent->situation = ways_situation(conditions->ways, agent->at, from);
    float usual_s =
        ways_draw_s(conditions->ways->situations[agent->situation].dwell_s, &crowd->random);
    return end_of_stay_s(crowd, conditions, now_s, usual_s * conditions->dwell_factor[agent->at]);
}

static void choose_goal(Crowd *crowd, const Conditions *conditions, Agent *agent, float now_s)
{
    const Ways *ways = conditions->ways;
    const WaySituation *situation = &ways->situations[agent->situation];
    float odds =
        situation->leave_odds * conditions->leave_factor *
        ways->habits.leave_by_age[habits_age_class(&ways->habits, now_s - agent->entered_s)];
    agent->origin = agent->at;
    agent->leaving = now_s >= conditions->closes_s ||
                     !(uniform(&crowd->random) * (1 + odds) >= odds) || isinf(odds);
    if (agent->leaving) {
        agent->goal = ways_draw_place(ways, situation->exits, &crowd->random);
        return;
    }
    for (int tries = 0; tries < CHOICE_TRIES; tries++) {
        agent->goal = ways_draw_place(ways, situation->onward, &crowd->random);
        if (uniform(&crowd->random) < conditions->acceptance[agent->goal])
            return;
    }
}

static float half_leg_s(const Leg *leg, const Agent *agent)
{
    return (leg->walk_m * agent->pace_s_per_m + leg->ride_s) / 2;
}

/* Makes every move that is due, and returns when the next one is: NAN once the agent has left. */
static inline float run_agent(Crowd *crowd, const Conditions *conditions, Agent *agent, float due_s)
{
    const Routes *routes = conditions->ways->routes;
    while (due_s <= conditions->until_s) {
        if (agent->phase == PHASE_BEFORE_MIDDLE) {
            count_passing(crowd, COUNTER_LEG, agent->leg);
            agent->at = (uint16_t)routes->legs[agent->leg].to;
            agent->phase = PHASE_AFTER_MIDDLE;
            due_s += half_leg_s(&routes->legs[agent->leg], agent);
            if (due_s > conditions->until_s)
                break;
        }
        if (agent->phase == PHASE_STAYING)
            choose_goal(crowd, conditions, agent, due_s);
        else
            count_passing(crowd, COUNTER_REACHED, agent->at);

        uint16_t leg = routes_first_leg(routes, agent->at, agent->goal);
        if (leg != ROUTE_NONE) {
            agent->leg = leg;
            agent->phase = PHASE_BEFORE_MIDDLE;
            due_s += half_leg_s(&routes->legs[leg], agent);
        } else if (agent->leaving) {
            count_passing(crowd, COUNTER_LEFT, agent->at);
            return NAN;
        } else {
            due_s = begin_stay(crowd, conditions, agent, agent->origin, due_s);
        }
    }
    return due_s;
}

static void advance_agent(Crowd *crowd, const Conditions *conditions, size_t index)
{
    Agent agent = crowd->agents.items[index];
    float due_s = run_agent(crowd, conditions, &agent, crowd->due_s.items[index]);
    if (isnan(due_s)) {
        crowd_remove(crowd, index);
        return;
    }
    crowd->people[crowd->agents.items[index].at]--;
    crowd->people[agent.at]++;
    crowd->agents.items[index] = agent;
    crowd->due_s.items[index] = due_s;
}

void crowd_advance(Crowd *crowd, const Conditions *conditions)
{
    /* From the back, so that an agent which fills a gap has already moved. Listing the due ones
     * first spares a branch that no processor can predict. */
    uint32_t due[SCAN_BATCH + 1] = {0};
    for (size_t end = crowd->agents.count; end > 0;) {
        size_t due_count = 0;
        for (size_t left = MIN(end, SCAN_BATCH); left > 0; left--) {
            due[due_count] = (uint32_t)--end;
            due_count += crowd->due_s.items[end] <= conditions->until_s;
        }
        for (size_t i = 0; i < due_count; i++)
            __builtin_prefetch(&crowd->agents.items[due[i]]);
        for (size_t i = 0; i < due_count; i++)
            advance_agent(crowd, conditions, due[i]);
    }
}

static Agent new_agent(Crowd *crowd, const Habits *habits, uint16_t place, float now_s)
{
    float slowness = 1 + habits->pace_spread * random_bell(&crowd->random);
    return (Agent){.entered_s = now_s,
                   .pace_s_per_m = habits->pace_s_per_m * MAX(slowness, 0.3F),
                   .at = place,
                   .gate = place};
}

void crowd_add_stayer(Crowd *crowd, const Conditions *conditions, uint16_t place)
{
    const Ways *ways = conditions->ways;
    const WayPlace *way = &ways->places[place];
    float factor = conditions->dwell_factor[place];
    Agent agent =
        new_agent(crowd, &ways->habits, place, conditions->until_s - way->mean_dwell_s * factor);
    agent.situation = way->lone ? ways_situation(ways, place, SITE_OUTSIDE) : place;
    float left_s = ways_draw_s(way->left_s, &crowd->random) * factor;
    crowd_add(crowd, agent, end_of_stay_s(crowd, conditions, conditions->until_s, left_s));
}

/* At a lone gate, those who have come and gone within the stretch need only be counted. */
static void admit_passers(Crowd *crowd, const Conditions *conditions, uint16_t gate, double span_s,
                          uint32_t count)
{
    double share =
        conditions->ways->places[gate].mean_dwell_s * conditions->dwell_factor[gate] / span_s;
    uint32_t stayers = random_poisson(&crowd->random, count * share);
    stayers = MIN(stayers, count);
    for (uint32_t i = 0; i < stayers && crowd->agents.count < conditions->most_agents; i++)
        crowd_add_stayer(crowd, conditions, gate);
    crowd->passed[crowd_counter(crowd->place_count, COUNTER_LEFT, gate)] += count - stayers;
}

void crowd_admit(Crowd *crowd, const Conditions *conditions, uint16_t gate, float from_s,
                 uint32_t count)
{
    const WayPlace *way = &conditions->ways->places[gate];
    float span_s = conditions->until_s - from_s;
    crowd->passed[crowd_counter(crowd->place_count, COUNTER_ENTERED, gate)] += count;
    crowd->passed[crowd_counter(crowd->place_count, COUNTER_REACHED, gate)] += count;
    if (way->lone && way->left_s[DWELL_STEPS] * conditions->dwell_factor[gate] < span_s / 4) {
        admit_passers(crowd, conditions, gate, span_s, count);
        return;
    }
    for (uint32_t i = 0; i < count && crowd->agents.count < conditions->most_agents; i++) {
        float now_s = from_s + span_s * uniform(&crowd->random);
        Agent agent = new_agent(crowd, &conditions->ways->habits, gate, now_s);
        float due_s = begin_stay(crowd, conditions, &agent, SITE_OUTSIDE, now_s);
        due_s = run_agent(crowd, conditions, &agent, due_s);
        if (!isnan(due_s))
            crowd_add(crowd, agent, due_s);
    }
}
