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
static float redirect(Course *course, Past *past, const Ways *old, const Ways *new, float due_s,
                      float now_s)
{
    bool walking = course_is_walking(*course);
    uint32_t next = walking ? old->routes->legs[course->leg].to : course->at;
    bool queue_gone = course->phase >= PHASE_JOINING && new->bottlenecks.list.count == 0;
    bool stopped = queue_gone || new->places[course->at].way_out == SITE_NONE ||
                   (walking && !leg_remains(old, new, course->leg));
    bool thwarted = course->phase == PHASE_STAYING
                        ? new->places[course->at].closed
                        : new->places[course->goal].closed ||
                              isinf(routes_travel_s(new->routes, next, course->goal));
    course->on_foot = false;
    course->lost = course->lost || stopped || thwarted;
    if (course->phase == PHASE_STAYING)
        course->situation =
            ways_situation(new, course->at, old->situations[course->situation].from);
    if (!stopped && (!thwarted || walking))
        return due_s;

    Random dice = agent_dice(past);
    course->at = course->situation = find_refuge(old, new, course->at);
    course->phase = PHASE_STAYING;
    return now_s + SETTING_OFF_S * uniform_float(&dice);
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
    Agents agents = fitted.agents = crowd->agents;
    crowd->agents = (Agents){0};
    for (size_t i = 0; i < agents.count; i++) {
        agents.due_s[i] =
            redirect(&agents.courses[i], &agents.pasts[i], old, new, agents.due_s[i], now_s);
        fitted.people[agents.courses[i].at]++;
    }
    crowd_clear(crowd);
    *crowd = fitted;
}
