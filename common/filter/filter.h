/*
 * Corrects an ensemble with readings. A filter sees only Blocks, and knows nothing of people or
 * vehicles. It adds no inflation of its own: a model's error belongs to the model, where it can
 * follow simulated time. docs/filters.md gives the methods.
 */
#pragma once

#include "base/archive.h"
#include "base/blocks.h"
#include "base/error.h"

typedef struct Filter Filter;

/* `name` is particle, ukf, enkf or none. */
Filter *filter_create(const char *name, uint64_t seed, Error *error);
Filter *filter_copy(const Filter *filter);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)

/* False for `none`. */
bool filter_corrects(const Filter *filter);

void filter_update(Filter *filter, Blocks *blocks);

/* Saves or loads its random numbers and the correlations that it has learnt. */
void filter_transfer(Filter *filter, Archive *archive);
