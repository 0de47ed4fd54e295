/*
 * One member's people. Each enters at a gate, chooses a place, walks the quickest route at their
 * own pace, stays, chooses again and leaves. An agent costs time only when it is due to move.
 *
 * Times are floats, in seconds from an epoch that the venue keeps recent. The agents are kept in
 * random order, so that the first few found at a place are a fair sample of it.
 */
#pragma once

#include "base/archive.h"
#include "sim/venue/ways.h"

typedef enum {
    PHASE_STAYING,
    PHASE_BEFORE_MIDDLE,
    PHASE_AFTER_MIDDLE,
    /* At a bottleneck, since the time that it is due: */
    PHASE_JOINING, /* and may yet turn away */
    PHASE_WAITING,
} Phase;

typedef struct {
    SeenPlaces seen;
    uint32_t key; /* of its random numbers */
    float entered_s;
    float pace_s_per_m;
    uint16_t at;   /* where it counts: for a walker, the nearer end of the path */
    uint16_t gate; /* that it entered by */
    union {
        uint16_t situation; /* while staying */
        uint16_t leg;       /* while walking */
    };
    uint16_t origin, goal; /* of the walk */
    uint8_t seen_count;
    uint8_t phase : 3;
    bool leaving : 1; /* whether the goal is its way out */
    bool on_foot : 1; /* a ride to the goal was too full */
    bool lost : 1;    /* it has given its goal or its stay up, and must choose again */
} Agent;

static inline bool agent_is_walking(const Agent *agent)
{
    return agent->phase == PHASE_BEFORE_MIDDLE || agent->phase == PHASE_AFTER_MIDDLE;
}

typedef struct {
    float next_turn_s; /* the earliest that anyone more may start */
    uint32_t waiting;
    double served, waited_s; /* running totals */
} Queue;

/* Running totals. */
typedef struct {
    double visits, length_s, places_seen;
} EndedVisits;

typedef struct {
    Random random;
    ARRAY(Agent) agents;
    Floats due_s;     /* [agent]: when each next moves */
    int32_t *people;  /* [place] */
    uint32_t *passed; /* [counter]: running totals, which wrap; see crowd_counter */
    size_t place_count, counter_count;
    ARRAY(Queue) queues; /* [bottleneck] */
    EndedVisits ended;
} Crowd;

/* What holds for a member throughout one stretch of time. */
typedef struct {
    const Ways *ways;
    float from_s, until_s;
    float closes_s;            /* everyone heads out by then; may be INFINITY */
    float leave_factor;        /* on the odds of leaving */
    const float *dwell_factor; /* [place] */
    const float *acceptance;   /* [place]: its appeal today, as a share of the greatest */
    size_t most_agents;
    bool crowded;            /* whether the bottlenecks hold people up */
    const float *appeal_now; /* [place], or NULL: what the hour does to the acceptance */
} Conditions;

void crowd_init(Crowd *crowd, const Ways *ways, Random random);
void crowd_copy(Crowd *copy, const Crowd *crowd);
void crowd_clear(Crowd *crowd);
void crowd_transfer(Crowd *crowd, Archive *archive);

/* Removes everyone. */
void crowd_empty(Crowd *crowd);

/* Moves the epoch forward. */
void crowd_shift(Crowd *crowd, float by_s);

/* Moves everyone on to conditions->until_s. */
void crowd_advance(Crowd *crowd, const Conditions *conditions);

/* Lets people in at random times from `from_s`, and moves them on to conditions->until_s. */
void crowd_admit(Crowd *crowd, const Conditions *conditions, uint16_t gate, float from_s,
                 uint32_t count);

/* Adds someone who has been staying at a place for a while. */
void crowd_add_stayer(Crowd *crowd, const Conditions *conditions, uint16_t place);

/* It gets random numbers of its own, so that it may be a copy of another. */
void crowd_add(Crowd *crowd, Agent agent, float due_s);
/* The last agent takes its index. */
void crowd_remove(Crowd *crowd, size_t index);
