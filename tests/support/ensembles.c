#include "tests/support/ensembles.h"

#include <cblas.h>

#include "tests/support/support.h"

const char *const test_filter_names[TEST_FILTERS] = {"particle", "ukf", "enkf"};

Filter *test_filter(int which)
{
    openblas_set_num_threads(1); /* as the programs do */
    Error error;
    Filter *filter = filter_create(test_filter_names[which], 1, &error);
    ck_assert_ok(filter, &error);
    return filter;
}

Blocks test_blocks(size_t members, size_t block_count, size_t rows_per_block, Random *random)
{
    Blocks blocks = {0};
    blocks_reset(&blocks, members);
    for (size_t block = 0; block < block_count; block++)
        blocks_add(&blocks, rows_per_block);
    ARRAY_EACH (value, &blocks.values)
        *value = (float)random_normal(random);
    return blocks;
}

void test_drop_readings(Blocks *blocks)
{
    blocks->readings.count = blocks->links.count = blocks->parents.count = 0;
}

Moments test_row_moments(const Blocks *blocks, size_t row)
{
    return stats_moments(blocks_row(blocks, row), blocks->members);
}

double test_covariance(const Blocks *blocks, size_t row, size_t other_row)
{
    double mean = test_row_moments(blocks, row).mean;
    double other_mean = test_row_moments(blocks, other_row).mean;
    double sum = 0;
    for (size_t i = 0; i < blocks->members; i++)
        sum +=
            (blocks_row(blocks, row)[i] - mean) * (blocks_row(blocks, other_row)[i] - other_mean);
    return sum / (double)(blocks->members - 1);
}
