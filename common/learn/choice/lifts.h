/*
 * Travel volumes, and their like. A lift is the log of how much more often a place was chosen
 * after some cue than its attraction and distance explain. Raw volumes would take over the effect
 * of distance, and a scenario that shortens a journey would then change too little.
 */
#pragma once

#include "learn/choice/batch.h"

/* A cue has a row for each profile, but the last has one for each hour of the day. */
typedef enum { CUE_HERE, CUE_PREVIOUS, CUE_SEEN, CUE_HOUR, CUES } Cue;

enum { DAY_HOURS = 24, LIFT_FOLDS = 10 };

/* A zeroed one lifts nothing. */
typedef struct {
    size_t profile_count;
    float *values; /* [cue][row][profile] */
} Lifts;

Lifts lifts_create(size_t profile_count);
void lifts_clear(Lifts *lifts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lifts, lifts_clear)

/* Either index may be SITE_NONE. */
static inline float lifts_get(const Lifts *lifts, Cue cue, size_t row, size_t profile)
{
    size_t count = lifts->profile_count;
    return profile < count && row != SITE_NONE
               ? lifts->values[(cue * count + row) * count + profile]
               : 0;
}

void lifts_write(const Lifts *lifts, cJSON *object);
bool lifts_read(Lifts *lifts, const cJSON *object, Error *error);

/* Choices made and choices expected, kept apart for each fold of the visitors. */
typedef struct {
    Lifts made[LIFT_FOLDS], expected[LIFT_FOLDS];
} LiftTally;

LiftTally lift_tally_create(size_t profile_count);
void lift_tally_clear(LiftTally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LiftTally, lift_tally_clear)

/* `odds` are those of a network that knows no lifts. */
void lift_tally_add(LiftTally *tally, const ChoiceBatch *batch, const float *odds);

/* From the folds whose bits are set. Lifts shrink to 0 as far as chance could explain them. */
Lifts lifts_from_tally(const LiftTally *tally, unsigned folds);
