/*
 * Grouped SHAP values (Lundberg and Lee 2017): how much each group of inputs adds to a place's
 * odds, against the odds with that group taken from other decisions. They are exact over the
 * groups, so a decision's values add up to its odds less its base.
 */
#pragma once

#include "base/pool.h"
#include "learn/choice/chooser.h"

typedef enum {
    INPUT_CURRENT_PLACE,
    INPUT_TRAVEL_TIMES,
    INPUT_ATTRACTION,
    INPUT_TRAVEL_VOLUMES,
    INPUT_PLACES_SEEN,
    INPUT_TIME_OF_DAY,
    INPUT_TIME_SINCE_ENTRY,
    INPUT_GROUPS
} InputGroup;

const char *input_group_name(InputGroup group);

typedef struct {
    float odds, base;           /* of the place chosen: with all its own inputs, and with none */
    float chosen[INPUT_GROUPS]; /* the values for that place */
    float moved[INPUT_GROUPS];  /* the chance moved between places: half the sum of their sizes */
    float level[INPUT_GROUPS];  /* a number that stands for the group, to colour a chart by */
} Explanation;

typedef ARRAY(Explanation) Explanations;

/* Explains up to `most` of the visits' decisions, drawn at random. The caller clears the list. */
Explanations explain_choices(const Chooser *chooser, const Visits *visits, size_t most,
                             uint64_t seed, Pool *pool);
