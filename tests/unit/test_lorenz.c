/*
 * The standard benchmark of ensemble filters: Lorenz's 1996 model with 40 variables and a forcing
 * of 8, all read with unit variance every 0.05 time units. G_MESSAGES_DEBUG=all prints the figures,
 * and LORENZ_STEPS asks for longer runs, as docs/filters.md gives.
 */
#include <math.h>

#include "tests/support/ensembles.h"
#include "tests/support/support.h"

enum { VARIABLES = 40, SETTLING_STEPS = 100, DEFAULT_STEPS = 400 };
#define FORCING 8.0
#define STEP 0.05

typedef struct {
    int filter;
    size_t members;
    double inflation;
    double radius; /* of localisation, in variables; 0 is none */
    double most_rmse;
} Setting;

static const Setting settings[] = {
    {TEST_ENKF, 40, 1.06, 0, 0.24},  /* published: 0.22 */
    {TEST_ENKF, 24, 1.013, 0, 0.20}, /* 0.18 */
    {TEST_ENKF, 7, 1.04, 4, 0.24},   /* 0.22 */
    {TEST_UKF, 80, 1.013, 0, 0.20},  /* at full rank, so it should match the best EnKF */
    {TEST_UKF, 14, 1.04, 4, 0.24},
    {TEST_PARTICLE, 100, 1.04, 0, 0.26}, /* 0.26, with 3,000 members */
    {TEST_PARTICLE, 400, 1.02, 0, 0.26},
    {TEST_PARTICLE, 100, 1.04, 4, 0.30}, /* each variable is resampled apart from its neighbours */
};

static void find_slopes(const double *x, double *slopes)
{
    double before_last = x[VARIABLES - 2], last = x[VARIABLES - 1];
    for (size_t i = 0; i < VARIABLES; i++) {
        slopes[i] = (x[i + 1 < VARIABLES ? i + 1 : 0] - before_last) * last - x[i] + FORCING;
        before_last = last;
        last = x[i];
    }
}

/* One step of the classical Runge-Kutta method. */
static void advance_member(Blocks *blocks, size_t member)
{
    static const double reaches[] = {0.5, 0.5, 1, 0}, weights[] = {1, 2, 2, 1};
    double start[VARIABLES], probe[VARIABLES], end[VARIABLES], slopes[VARIABLES];
    for (size_t i = 0; i < VARIABLES; i++)
        start[i] = probe[i] = end[i] = blocks_row(blocks, i)[member];
    for (size_t stage = 0; stage < 4; stage++) {
        find_slopes(probe, slopes);
        for (size_t i = 0; i < VARIABLES; i++) {
            probe[i] = start[i] + STEP * reaches[stage] * slopes[i];
            end[i] += STEP * weights[stage] / 6 * slopes[i];
        }
    }
    for (size_t i = 0; i < VARIABLES; i++)
        blocks_row(blocks, i)[member] = (float)end[i];
}

/* Gaspari and Cohn's taper, scaled to be about exp(-1/2) at the radius. */
static double taper(double distance, double radius)
{
    double r = distance / (1.82 * radius);
    if (r <= 1)
        return 1 + r * r * (-5.0 / 3 + r * (5.0 / 8 + r * (0.5 - r / 4)));
    return r < 2 ? pow(2 - r, 4) * (r * r + 2 * r - 0.5) / (12 * r) : 0;
}

/* One reading of each variable, whose value each step fills in. */
static void lay_out_readings(Blocks *blocks, double radius)
{
    for (int row = 0; row < VARIABLES; row++) {
        blocks_add_reading(blocks, (BlockReading){.row = (uint32_t)row, .variance = 1});
        for (int block = 0; block < (int)blocks->blocks.count; block++) {
            int apart = abs(row - block);
            double weight = radius > 0 ? taper(MIN(apart, VARIABLES - apart), radius) : 1;
            if (weight > 0)
                blocks_link(blocks, (uint32_t)block, (float)weight);
        }
    }
}

/* Filters add no inflation, so the model does. */
static void inflate(Blocks *blocks, double factor)
{
    for (size_t row = 0; row < VARIABLES; row++) {
        double mean = test_row_moments(blocks, row).mean;
        float *values = blocks_row(blocks, row);
        for (size_t member = 0; member < blocks->members; member++)
            values[member] = (float)(mean + factor * (values[member] - mean));
    }
}

typedef struct {
    double rmse, spread;
} Skill;

static Skill skill_of(const Blocks *blocks, const Blocks *truth)
{
    double squares = 0, variance = 0;
    for (size_t row = 0; row < VARIABLES; row++) {
        Moments moments = test_row_moments(blocks, row);
        squares += pow(moments.mean - *blocks_row(truth, row), 2);
        variance += moments.variance;
    }
    return (Skill){sqrt(squares / VARIABLES), sqrt(variance / VARIABLES)};
}

/* The mean over the steps that follow the settling ones, just after each correction. */
static Skill follow(Setting setting, int steps)
{
    Random world = {1}, random = {2};
    g_auto(Blocks) truth = test_blocks(1, 1, VARIABLES, &world);
    for (int step = 0; step < 5 * SETTLING_STEPS; step++)
        advance_member(&truth, 0);

    size_t block_count = setting.radius > 0 ? VARIABLES : 1;
    g_autoptr(Filter) filter = test_filter(setting.filter);
    g_auto(Blocks) blocks =
        test_blocks(setting.members, block_count, VARIABLES / block_count, &random);
    for (size_t i = 0; i < blocks.values.count; i++)
        blocks.values.items[i] += truth.values.items[i / setting.members];
    lay_out_readings(&blocks, setting.radius);

    Skill mean = {0};
    for (int step = -SETTLING_STEPS; step < steps; step++) {
        advance_member(&truth, 0);
        for (size_t member = 0; member < setting.members; member++)
            advance_member(&blocks, member);
        ARRAY_EACH (reading, &blocks.readings)
            reading->value = *blocks_row(&truth, reading->row) + random_normal(&world);
        filter_update(filter, &blocks);
        inflate(&blocks, setting.inflation);
        if (step >= 0) {
            Skill now = skill_of(&blocks, &truth);
            mean = (Skill){mean.rmse + now.rmse / steps, mean.spread + now.spread / steps};
        }
    }
    return mean;
}

START_TEST(the_error_is_as_published_and_the_spread_tells_it)
{
    const char *asked = g_getenv("LORENZ_STEPS");
    Setting setting = settings[_i];
    Skill skill = follow(setting, asked ? (int)strtol(asked, NULL, 10) : DEFAULT_STEPS);
    g_debug("%s, %zu members, inflation %g, radius %g: RMSE %.3f, spread %.3f",
            test_filter_names[setting.filter], setting.members, setting.inflation, setting.radius,
            skill.rmse, skill.spread);
    ck_assert_double_lt(skill.rmse, setting.most_rmse);
    ck_assert_near(skill.spread / skill.rmse, 1.1, 0.35);
}
END_TEST

TEST_SUITE(lorenz, tests)
{
    tcase_add_loop_test(tests, the_error_is_as_published_and_the_spread_tells_it, 0,
                        G_N_ELEMENTS(settings));
}
