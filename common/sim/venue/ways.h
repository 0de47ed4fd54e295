/*
 * The ways of a venue: its routes and its visitors' habits, laid out for drawing from quickly.
 * All members share them, and they never change once made.
 */
#pragma once

#include "base/random.h"
#include "learn/habits.h"

/* One column of Walker's alias method: its own place with `own_chance`, and otherwise the other. */
typedef struct {
    uint32_t own_chance; /* of 2^32 */
    uint16_t own, other;
} Lot;

typedef struct {
    uint32_t first_lot, lot_count;
} Lottery;

typedef struct {
    float dwell_s[DWELL_STEPS + 1];
    float leave_odds; /* may be INFINITY */
    Lottery onward, exits;
    uint32_t from;
    uint16_t next_at_place; /* chains a place's situations from its general one; 0 ends it */
} WaySituation;

typedef struct {
    float left_s[DWELL_STEPS + 1]; /* quantiles of the stay left to someone met there by chance */
    float mean_dwell_s;
    bool lone; /* a gate whose entrants stay there once, and leave again by it */
} WayPlace;

typedef struct {
    Routes *routes;
    Habits habits;
    WaySituation *situations;
    WayPlace *places;
    ARRAY(Lot) lots;
} Ways;

/* Counted references: a forecast may outlive the twin that it was forked from. */
Ways *ways_create(const Site *site, const Model *model, Error *error);
Ways *ways_ref(Ways *ways);
void ways_unref(Ways *ways);

static inline uint16_t ways_situation(const Ways *ways, uint16_t place, uint32_t from)
{
    for (uint16_t s = place; (s = ways->situations[s].next_at_place);)
        if (ways->situations[s].from == from)
            return s;
    return place;
}

static inline uint16_t ways_draw_place(const Ways *ways, Lottery lottery, Random *random)
{
    uint64_t bits = random_bits(random);
    Lot lot = ways->lots.items[lottery.first_lot + (((bits >> 32) * lottery.lot_count) >> 32)];
    return (uint32_t)bits < lot.own_chance ? lot.own : lot.other;
}

static inline float ways_draw_s(const float quantiles_s[DWELL_STEPS + 1], Random *random)
{
    uint64_t bits = random_bits(random);
    const float *below_s = quantiles_s + bits % DWELL_STEPS;
    return below_s[0] + (below_s[1] - below_s[0]) * (float)(int32_t)(bits >> 40) * 0x1p-24F;
}
