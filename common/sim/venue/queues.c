#include "sim/venue/queues.h"

#include <math.h>

#include "base/heap.h"
#include "sim/venue/agent.h"

/* The wait that people will bear is spread evenly between these. */
#define LEAST_PATIENCE_S (10.0F * MINUTE_S)
#define MOST_PATIENCE_S (60.0F * MINUTE_S)
#define OUTSIDE_PATIENCE_S (2.0F * HOUR_S)
#define RETHINK_S 30.0F

typedef struct {
    Crowd *crowd;
    const Conditions *conditions;
    Heap arrivals;  /* agents at a bottleneck, by when they came */
    Heap *releases; /* [bottleneck]: when each of those who take up its capacity will be done */
} Service;

static bool is_waiting(const Agent *agent)
{
    return agent->phase == PHASE_JOINING || agent->phase == PHASE_WAITING;
}

static void note_holder(Service *service, const Agent *agent, float due_s)
{
    const Ways *ways = service->conditions->ways;
    uint32_t held = agent->phase == PHASE_STAYING
                        ? bottleneck_at(&ways->bottlenecks, COUNTER_STOPPED, agent->at)
                        : bottleneck_at(&ways->bottlenecks, COUNTER_LEG, agent->leg);
    if (held == SITE_NONE || isinf(ways->bottlenecks.list.items[held].capacity) || agent->lost)
        return;
    if (agent->phase == PHASE_BEFORE_MIDDLE)
        due_s += agent_leg_s(agent, &ways->routes->legs[agent->leg]) / 2;
    heap_push(&service->releases[held], (HeapItem){due_s, 0});
}

/* Moves it on from `due_s`, to the end of the stretch or to the next bottleneck. */
static void run_on(Service *service, uint32_t index, float due_s)
{
    Crowd *crowd = service->crowd;
    Agent *agent = &crowd->agents.items[index];
    if (!is_waiting(agent) && due_s <= service->conditions->until_s) {
        crowd->people[agent->at]--;
        due_s = agent_run(agent, crowd, service->conditions, due_s);
        crowd->people[agent->at]++;
    }
    crowd->due_s.items[index] = due_s;
    if (is_waiting(agent) && !isnan(due_s))
        heap_push(&service->arrivals, (HeapItem){due_s, index});
}

/* When the next person may start: INFINITY if that is beyond this stretch. */
static float next_turn_s(Service *service, uint32_t index, float came_s)
{
    const Conditions *conditions = service->conditions;
    const Queue *queue = &service->crowd->queues.items[index];
    float capacity = conditions->ways->bottlenecks.list.items[index].capacity;
    Heap *releases = &service->releases[index];
    float turn_s = MAX(MAX(came_s, conditions->from_s), queue->next_turn_s);
    while (releases->count && releases->items[0].key <= conditions->until_s &&
           (releases->items[0].key <= turn_s || (float)releases->count + 1 > capacity)) {
        float released_s = heap_pop(releases).key;
        turn_s = MAX(turn_s, released_s);
    }
    /* Whoever comes later must not slip into a gap before this turn. */
    service->crowd->queues.items[index].next_turn_s = turn_s;
    bool full = (float)releases->count + 1 > capacity;
    return full || turn_s > conditions->until_s ? INFINITY : turn_s;
}

static bool would_rather_walk(const Agent *agent, const Ways *ways, float wait_s)
{
    return ways->on_foot && !agent->on_foot &&
           routes_travel_s(ways->on_foot, agent->at, agent->goal) <
               routes_travel_s(ways->routes, agent->at, agent->goal) + wait_s;
}

static bool gives_up(Agent *agent, float wait_s)
{
    if (agent->leaving || wait_s <= LEAST_PATIENCE_S)
        return false;
    Random dice = agent_dice(agent);
    return wait_s > LEAST_PATIENCE_S + (MOST_PATIENCE_S - LEAST_PATIENCE_S) * uniform_float(&dice);
}

static void go_elsewhere(Service *service, uint32_t index, float now_s)
{
    Agent *agent = &service->crowd->agents.items[index];
    agent->seen |= seen_bit(agent->goal);
    agent->phase = PHASE_STAYING;
    agent->situation = agent->at;
    agent->lost = true;
    run_on(service, index, now_s + RETHINK_S);
}

static void take_turn(Service *service, HeapItem arrival, uint32_t index, float turn_s)
{
    const Ways *ways = service->conditions->ways;
    const Bottleneck *bottleneck = &ways->bottlenecks.list.items[index];
    Queue *queue = &service->crowd->queues.items[index];
    Agent *agent = &service->crowd->agents.items[arrival.index];
    queue->next_turn_s = turn_s + bottleneck->interval_s;
    queue->served++;
    queue->waited_s += turn_s - arrival.key;
    float due_s = agent_proceed(agent, service->crowd, service->conditions, turn_s);
    if (bottleneck->kind == COUNTER_LEG) {
        float load = (float)service->releases[index].count / bottleneck->capacity;
        due_s += (FULL_PATH_SLOWNESS - 1) * load * load * ways->routes->legs[agent->leg].walk_m *
                 agent->pace_s_per_m;
    }
    if (!isnan(due_s))
        note_holder(service, agent, due_s);
    run_on(service, arrival.index, due_s);
}

static void serve(Service *service, HeapItem arrival)
{
    const Conditions *conditions = service->conditions;
    const Ways *ways = conditions->ways;
    Agent *agent = &service->crowd->agents.items[arrival.index];
    float now_s = MAX(arrival.key, conditions->from_s);
    uint32_t index = agent_bottleneck(agent, ways);
    if (index == SITE_NONE) {
        run_on(service, arrival.index, agent_proceed(agent, service->crowd, conditions, now_s));
        return;
    }
    const Bottleneck *bottleneck = &ways->bottlenecks.list.items[index];
    Queue *queue = &service->crowd->queues.items[index];
    float turn_s = next_turn_s(service, index, arrival.key);
    float wait_s =
        MIN(turn_s, conditions->until_s + (float)queue->waiting * bottleneck->turn_s) - now_s;
    bool joining = agent->phase == PHASE_JOINING;
    bool ride = bottleneck->kind == COUNTER_LEG && ways->routes->legs[bottleneck->index].ride_s > 0;
    if (joining && ride && would_rather_walk(agent, ways, wait_s)) {
        agent->on_foot = true;
        heap_push(&service->arrivals, arrival);
    } else if ((joining && gives_up(agent, wait_s)) ||
               (now_s >= conditions->closes_s && !agent->leaving &&
                bottleneck->kind == COUNTER_STOPPED)) {
        go_elsewhere(service, arrival.index, now_s);
    } else if (isinf(turn_s)) {
        agent->phase = PHASE_WAITING;
        queue->waiting++;
    } else {
        take_turn(service, arrival, index, turn_s);
    }
}

void queues_advance(Crowd *crowd, const Conditions *conditions)
{
    const Bottlenecks *bottlenecks = &conditions->ways->bottlenecks;
    g_autofree Heap *releases = g_new0(Heap, bottlenecks->list.count);
    Service service = {.crowd = crowd, .conditions = conditions, .releases = releases};
    for (size_t i = 0; i < bottlenecks->list.count; i++)
        if (bottlenecks->list.items[i].kind != COUNTER_ENTERED)
            crowd->queues.items[i].waiting = 0;
    for (uint32_t i = 0; i < crowd->agents.count; i++) {
        if (!is_waiting(&crowd->agents.items[i]))
            note_holder(&service, &crowd->agents.items[i], crowd->due_s.items[i]);
        run_on(&service, i, crowd->due_s.items[i]);
    }
    while (service.arrivals.count)
        serve(&service, heap_pop(&service.arrivals));

    for (size_t i = crowd->agents.count; i-- > 0;)
        if (isnan(crowd->due_s.items[i]))
            crowd_remove(crowd, i);
    for (size_t i = 0; i < bottlenecks->list.count; i++)
        ARRAY_CLEAR(&releases[i]);
    ARRAY_CLEAR(&service.arrivals);
}

uint32_t queues_let_in(Crowd *crowd, const Conditions *conditions, uint32_t gate, uint32_t count)
{
    const Ways *ways = conditions->ways;
    uint32_t index = bottleneck_at(&ways->bottlenecks, COUNTER_ENTERED, gate);
    if (index == SITE_NONE)
        return count;
    Queue *queue = &crowd->queues.items[index];
    double interval_s = ways->bottlenecks.list.items[index].interval_s;
    double first_s = MAX(queue->next_turn_s, conditions->from_s);
    double before = conditions->from_s < conditions->closes_s ? queue->waiting : 0;
    double turns = ceil(fmax(conditions->until_s - first_s, 0) / interval_s);
    double admitted = fmin(before + count, turns);
    queue->waiting = (uint32_t)fmin(before + count - admitted, OUTSIDE_PATIENCE_S / interval_s);
    queue->next_turn_s = (float)(first_s + admitted * interval_s);
    queue->served += admitted;
    queue->waited_s += (before + queue->waiting) / 2 * (conditions->until_s - conditions->from_s);
    return (uint32_t)admitted;
}

uint32_t queues_disband(Crowd *crowd, const Ways *ways, uint32_t gate)
{
    uint32_t index = bottleneck_at(&ways->bottlenecks, COUNTER_ENTERED, gate);
    if (index == SITE_NONE)
        return 0;
    uint32_t waiting = crowd->queues.items[index].waiting;
    crowd->queues.items[index].waiting = 0;
    return waiting;
}

float queues_wait_s(const Crowd *crowd, const Ways *ways, size_t bottleneck)
{
    return (float)crowd->queues.items[bottleneck].waiting *
           ways->bottlenecks.list.items[bottleneck].turn_s;
}
