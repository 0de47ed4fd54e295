/*
 * The four kinds of choice network. Each answers two questions: whether the visitor leaves, and
 * which gate or else which place comes next. Every option is scored by the same weights, from its
 * features, so a place with no profile gets a sensible score too.
 *
 *     logit  a weighted sum of the features, and a constant for each place
 *     mlp    that, plus a hidden layer over the option and an encoding of the situation
 *     mos    a mixture of several such softmaxes, weighted by the situation
 *     gnn    an mlp whose places are encoded by passing messages between neighbours
 */
#pragma once

#include "learn/choice/batch.h"

typedef enum { CHOICE_LOGIT, CHOICE_MLP, CHOICE_MOS, CHOICE_GNN, CHOICE_KINDS } ChoiceKind;

const char *choice_kind_name(ChoiceKind kind);
bool choice_kind_parse(const char *name, ChoiceKind *kind, Error *error);

/* The logit's weights are the first of every kind's. */
typedef struct {
    ChoiceKind kind;
    size_t profile_count;
    Floats weights;
} Network;

/* With every weight 0. */
Network network_create(ChoiceKind kind, size_t profile_count);
/* A network that gives the same odds as `logit`, with its further layers ready to learn. */
Network network_grow(const Network *logit, ChoiceKind kind, uint64_t seed);
void network_clear(Network *network);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Network, network_clear)

/* How strongly training pulls each weight towards 0, from 0 to 1. The caller frees it. */
float *network_shrinkage(const Network *network);

/* Adds `weight` times the chance of each option in the batch to `odds`. */
void network_odds(const Network *network, const Graph *graph, const ChoiceBatch *batch, Tape *tape,
                  float weight, float *odds);

/* The summed log loss of the chosen options. Adds to `gradient`, one per weight, unless NULL. */
double network_loss(const Network *network, const Graph *graph, const ChoiceBatch *batch,
                    Tape *tape, float *gradient);

void network_write(const Network *network, cJSON *object);
bool network_read(Network *network, const cJSON *object, Error *error);
