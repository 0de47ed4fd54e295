/*
 * The particle filter's own half: weighting and resampling, block by block.
 *
 * A block is weighted by the readings linked to it. Where their full likelihood would leave too
 * few members with any weight, it is tempered: only a share of it is used here, and the caller
 * moves the resampled members by a Kalman step for the rest (as in Frei and Künsch 2013), so no
 * information is thrown away. Copies are then parted by a kernel that keeps the block's weighted
 * mean and variance (Liu and West 2001).
 */
#pragma once

#include "base/blocks.h"
#include "base/random.h"

/* Resamples, sets blocks->parents, and gives for each reading the share of it left unused. */
void particle_resample(Blocks *blocks, Random *random, float *unused_shares);
