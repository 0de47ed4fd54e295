#include "sim/venue/crowd.h"

#include <math.h>
#include <string.h>

#include "sim/venue/agent.h"
#include "sim/venue/queues.h"

enum { SCAN_BATCH = 256 };

void crowd_init(Crowd *crowd, const Ways *ways, Random random)
{
    size_t places = ways->routes->place_count;
    size_t counters = crowd_counter(places, COUNTER_LEG, ways->routes->leg_count);
    *crowd = (Crowd){.random = random,
                     .people = g_new0(int32_t, places),
                     .passed = g_new0(uint32_t, counters),
                     .place_count = places,
                     .counter_count = counters};
    while (crowd->queues.count < ways->bottlenecks.list.count)
        ARRAY_PUSH(&crowd->queues, (Queue){0});
}

void crowd_copy(Crowd *copy, const Crowd *crowd)
{
    *copy = *crowd;
    ARRAY_COPY(&copy->agents, &crowd->agents);
    ARRAY_COPY(&copy->due_s, &crowd->due_s);
    ARRAY_COPY(&copy->queues, &crowd->queues);
    copy->people = g_memdup2(crowd->people, crowd->place_count * sizeof *crowd->people);
    copy->passed = g_memdup2(crowd->passed, crowd->counter_count * sizeof *crowd->passed);
}

void crowd_clear(Crowd *crowd)
{
    ARRAY_CLEAR(&crowd->agents);
    ARRAY_CLEAR(&crowd->due_s);
    ARRAY_CLEAR(&crowd->queues);
    g_clear_pointer(&crowd->people, g_free);
    g_clear_pointer(&crowd->passed, g_free);
}

void crowd_transfer(Crowd *crowd, Archive *archive)
{
    archive_expect(archive, crowd->counter_count);
    archive_expect(archive, crowd->queues.count);
    ARCHIVE_VALUE(archive, crowd->random);
    ARCHIVE_VALUE(archive, crowd->ended);
    archive_bytes(archive, crowd->queues.items, crowd->queues.count * sizeof(Queue));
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
    ARRAY_EACH (queue, &crowd->queues)
        *queue = (Queue){0};
}

void crowd_shift(Crowd *crowd, float by_s)
{
    ARRAY_EACH (queue, &crowd->queues)
        queue->next_turn_s -= by_s;
    for (size_t i = 0; i < crowd->agents.count; i++) {
        crowd->agents.items[i].entered_s -= by_s;
        crowd->due_s.items[i] -= by_s;
    }
}

static void insert(Crowd *crowd, Agent agent, float due_s, Random *random)
{
    ARRAY_PUSH(&crowd->agents, agent);
    ARRAY_PUSH(&crowd->due_s, due_s);
    size_t index = random_below(random, (uint32_t)crowd->agents.count);
    ARRAY_LAST(&crowd->agents) = crowd->agents.items[index];
    ARRAY_LAST(&crowd->due_s) = crowd->due_s.items[index];
    crowd->agents.items[index] = agent;
    crowd->due_s.items[index] = due_s;
    crowd->people[agent.at]++;
}

void crowd_add(Crowd *crowd, Agent agent, float due_s)
{
    agent.key = (uint32_t)random_bits(&crowd->random);
    insert(crowd, agent, due_s, &crowd->random);
}

void crowd_remove(Crowd *crowd, size_t index)
{
    crowd->people[crowd->agents.items[index].at]--;
    crowd->agents.items[index] = crowd->agents.items[--crowd->agents.count];
    crowd->due_s.items[index] = crowd->due_s.items[--crowd->due_s.count];
}

static void advance_agent(Crowd *crowd, const Conditions *conditions, size_t index)
{
    Agent *agent = &crowd->agents.items[index];
    crowd->people[agent->at]--;
    crowd->due_s.items[index] = agent_run(agent, crowd, conditions, crowd->due_s.items[index]);
    crowd->people[agent->at]++;
    if (isnan(crowd->due_s.items[index]))
        crowd_remove(crowd, index);
}

void crowd_advance(Crowd *crowd, const Conditions *conditions)
{
    if (conditions->crowded) {
        queues_advance(crowd, conditions);
        return;
    }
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

static void add_stayer(Crowd *crowd, const Conditions *conditions, uint16_t place, Random *random)
{
    const Ways *ways = conditions->ways;
    const WayPlace *way = &ways->places[place];
    float factor = conditions->dwell_factor[place];
    Agent agent = agent_create(&ways->habits, place,
                               conditions->until_s - way->mean_dwell_s * factor, random);
    agent.seen = seen_bit(place);
    agent.seen_count = 1;
    agent.situation = way->lone ? ways_situation(ways, place, SITE_OUTSIDE) : place;
    float left_s = ways_draw_s(way->left_s, random) * factor;
    float due_s = agent_end_of_stay_s(&agent, conditions, conditions->until_s, left_s);
    insert(crowd, agent, due_s, random);
}

void crowd_add_stayer(Crowd *crowd, const Conditions *conditions, uint16_t place)
{
    add_stayer(crowd, conditions, place, &crowd->random);
}

/* At a lone gate, those who have come and gone within the stretch need only be counted. */
static void admit_passers(Crowd *crowd, const Conditions *conditions, uint16_t gate, double span_s,
                          uint32_t count, Random *random)
{
    double share =
        conditions->ways->places[gate].mean_dwell_s * conditions->dwell_factor[gate] / span_s;
    uint32_t stayers = random_poisson(random, count * share);
    stayers = MIN(stayers, count);
    for (uint32_t i = 0; i < stayers && crowd->agents.count < conditions->most_agents; i++)
        add_stayer(crowd, conditions, gate, random);
    crowd->passed[crowd_counter(crowd->place_count, COUNTER_LEFT, gate)] += count - stayers;
}

void crowd_admit(Crowd *crowd, const Conditions *conditions, uint16_t gate, float from_s,
                 uint32_t count)
{
    /* However many enter, the first get the same luck, and the crowd's stream moves on by one. */
    Random random = {random_bits(&crowd->random)};
    const WayPlace *way = &conditions->ways->places[gate];
    float span_s = conditions->until_s - from_s;
    crowd->passed[crowd_counter(crowd->place_count, COUNTER_ENTERED, gate)] += count;
    crowd->passed[crowd_counter(crowd->place_count, COUNTER_REACHED, gate)] += count;
    if (way->lone && way->left_s[DWELL_STEPS] * conditions->dwell_factor[gate] < span_s / 4) {
        admit_passers(crowd, conditions, gate, span_s, count, &random);
        return;
    }
    for (uint32_t i = 0; i < count && crowd->agents.count < conditions->most_agents; i++) {
        float now_s = from_s + span_s * uniform_float(&random);
        Agent agent = agent_create(&conditions->ways->habits, gate, now_s, &random);
        Random order = {random_bits(&random)};
        float due_s = agent_stay(&agent, conditions, SITE_OUTSIDE, now_s);
        due_s = agent_run(&agent, crowd, conditions, due_s);
        if (!isnan(due_s))
            insert(crowd, agent, due_s, &order);
    }
}
