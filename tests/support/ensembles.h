/* Small ensembles made by hand, for the tests of the filters. */
#pragma once

#include "base/random.h"
#include "base/stats.h"
#include "filter/filter.h"

/* The filters that correct, for loop tests. */
enum { TEST_PARTICLE, TEST_UKF, TEST_ENKF, TEST_FILTERS };
extern const char *const test_filter_names[TEST_FILTERS];

Filter *test_filter(int which);

/* Blocks of equal size, whose values are independent and standard normal. */
Blocks test_blocks(size_t members, size_t block_count, size_t rows_per_block, Random *random);

/* Forgets the last update's readings, and keeps the state. */
void test_drop_readings(Blocks *blocks);

Moments test_row_moments(const Blocks *blocks, size_t row);
double test_covariance(const Blocks *blocks, size_t row, size_t other_row);
