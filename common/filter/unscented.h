/*
 * The unscented transform, at the rank that the ensemble allows. Members 2k and 2k + 1 are the
 * sigma points m + s_k and m - s_k, equally weighted (alpha = 1, kappa = 0), where the s_k are
 * columns of a square root of the covariance. An odd last member is the central point.
 *
 * Any square root serves. The one taken is nearest to where the even members already are, which
 * disturbs the members least and keeps the correlations between blocks.
 */
#pragma once

#include "base/blocks.h"

/*
 * Replaces the members by sigma points with each block's mean and covariance: exactly where there
 * are as many pairs as the block has rows, and otherwise within the span of the pairs.
 */
void unscented_redraw(Blocks *blocks);
