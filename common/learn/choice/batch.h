/*
 * The numbers that a choice network reads. A decision has a situation (where the visitor is, and
 * how the visit has gone) and an option for each place that might come next. Places appear twice:
 * as themselves, for the site's graph, and as profiles, the rows of what was learnt about each.
 */
#pragma once

#include "learn/choice/tape.h"
#include "site/site.h"

enum { JOURNEY_MEMORY = 32 }; /* the newest places that a visitor is taken to remember */

typedef enum {
    SITUATION_CONSTANT,
    SITUATION_AT_GATE,
    SITUATION_WAY_OUT, /* the time to the nearest gate */
    SITUATION_ONE_STOP,
    SITUATION_TWO_STOPS,
    SITUATION_LOG_STOPS,
    SITUATION_REPEATS, /* the share of stops that were at a place already seen */
    SITUATION_ELAPSED,
    SITUATION_LOG_ELAPSED,
    SITUATION_LOG_DWELL,
    SITUATION_DWELL,
    SITUATION_LOG_DWELL_BEFORE, /* at the stop before this one */
    SITUATION_LOG_SINCE_CHOICE,
    SITUATION_DAY_SINE,
    SITUATION_DAY_COSINE,
    SITUATION_HALF_DAY_SINE,
    SITUATION_HALF_DAY_COSINE,
    SITUATION_FEATURES
} SituationFeature;

typedef enum {
    OPTION_CONSTANT,
    OPTION_TRAVEL,
    OPTION_LOG_TRAVEL,
    OPTION_POPULARITY,
    OPTION_IS_HERE,
    OPTION_SEEN,
    OPTION_IS_ENTRANCE,
    OPTION_FROM_PREVIOUS, /* the travel time from the stop before this one */
    OPTION_FROM_SEEN,     /* and from the nearest place seen */
    /* Lifts: how much more often than distance explains it was chosen... */
    OPTION_VOLUME,      /* from here */
    OPTION_VOLUME_BACK, /* and here from it */
    OPTION_AFTER_PREVIOUS,
    OPTION_AFTER_SEEN,
    OPTION_BEFORE_SEEN,
    OPTION_AT_HOUR,
    OPTION_FEATURES
} OptionFeature;

typedef struct {
    float features[SITUATION_FEATURES];
    uint32_t place;
    uint32_t here, previous, seen[JOURNEY_MEMORY]; /* profiles; the first two may be SITE_NONE */
    uint32_t seen_count;
    uint32_t hour;
    float leave_chance; /* NAN where the network is to say */
} ChoiceSituation;

typedef struct {
    float features[OPTION_FEATURES];
    uint32_t place, profile; /* the profile may be SITE_NONE */
    float shift;             /* added to its score as it is: the log of a change of attraction */
} ChoiceOption;

typedef struct {
    ChoiceSituation situation;
    uint32_t first_option, gate_count, option_count; /* the gates come first */
    uint32_t chosen;                                 /* among its options; SITE_NONE if unknown */
    uint32_t fold;                                   /* of its visitor, in training */
} Decision;

/* A zeroed one is empty. */
typedef struct {
    ARRAY(Decision) decisions;
    Floats situation_features, option_features, shifts;
    Indices option_profiles;
    /* By decision, then by option; see Pick. */
    Picks here, here_nodes, previous, seen;
    Picks owners, profiles, nodes;
} ChoiceBatch;

/* Fills in the decision's first_option. */
void choice_batch_add(ChoiceBatch *batch, Decision decision, const ChoiceOption *options);
/* Empties it, keeping its memory. */
void choice_batch_reset(ChoiceBatch *batch);
void choice_batch_clear(ChoiceBatch *batch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChoiceBatch, choice_batch_clear)

typedef enum { NODE_CONSTANT, NODE_GATE, NODE_POPULARITY, NODE_FEATURES } NodeFeature;

/* The site's places as nodes, each joined to those that are quickest to reach from it. */
typedef struct {
    size_t node_count;
    Floats features;
    Picks profiles, neighbours;
} Graph;
