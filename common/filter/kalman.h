/*
 * The Kalman correction that all three filters build on: a serial, localised square-root update
 * (Whitaker and Hamill 2002). Readings are taken one at a time, and each moves the rows linked to
 * it by their regression on its own row.
 *
 * An ensemble of n members shows chance correlations of about 1 / sqrt(n). Over thousands of
 * readings they drag the state about and drain its spread. For a series of readings, the update
 * therefore uses each correlation's average over the last few steps, unless the present ensemble
 * disagrees by far more than chance, and shrinks towards 0 those that are no larger than chance.
 */
#pragma once

#include "base/archive.h"
#include "base/blocks.h"

/* The correlations of one series with each of its linked rows, in the order of the links. */
typedef struct {
    Floats correlations;
    float freshness; /* 0 to 1: how much of their chance error is new at each step */
    Floats weights;  /* how many steps each is an average of */
} SeriesMemory;

/* A zeroed one remembers nothing. */
typedef struct {
    ARRAY(SeriesMemory) series;
} Kalman;

/* Applies `share` of each reading's likelihood: 1, or what another method has left. */
void kalman_update(Kalman *kalman, Blocks *blocks, const float *shares);
Kalman kalman_copy(const Kalman *kalman);
void kalman_transfer(Kalman *kalman, Archive *archive);
void kalman_clear(Kalman *kalman);
