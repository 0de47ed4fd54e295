/* Draws a place from a list of weighted options in constant time, by Walker's alias method. */
#pragma once

#include "base/random.h"
#include "learn/habits.h"

/* One column: its own place with `own_chance`, and otherwise the other. */
typedef struct {
    uint32_t own_chance; /* of 2^32 */
    uint16_t own, other;
} Lot;

/* The columns of many lotteries. Zeroed, it is empty. */
typedef struct {
    ARRAY(Lot) columns;
    Floats weights; /* [column]: that of its own place */
} Lots;

typedef struct {
    uint32_t first_lot, lot_count;
} Lottery;

/* With no option of any weight, the lottery has no lots, and must not be drawn from. */
Lottery lots_add(Lots *lots, const Options *options);
void lots_clear(Lots *lots);

static inline uint16_t lots_draw(const Lots *lots, Lottery lottery, Random *random)
{
    uint64_t bits = random_bits(random);
    Lot lot = lots->columns.items[lottery.first_lot + (((bits >> 32) * lottery.lot_count) >> 32)];
    return (uint32_t)bits < lot.own_chance ? lot.own : lot.other;
}
