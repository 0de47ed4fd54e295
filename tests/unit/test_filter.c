/* G_MESSAGES_DEBUG=all prints the figures that docs/filters.md gives. */
#include <math.h>

#include "filter/unscented.h"
#include "tests/support/ensembles.h"
#include "tests/support/support.h"

/* A reading that bears on one block, in full. */
static void read_row(Blocks *blocks, uint32_t block, uint32_t row, double value, double variance)
{
    blocks_add_reading(blocks, (BlockReading){.row = row, .value = value, .variance = variance});
    blocks_link(blocks, block, 1);
}

/* A linear Gaussian system: a cart with drag, under a steady push that nothing measures. */
enum { POSITION, SPEED, PUSH, STATES };
enum { CART_STEPS = 30 };
static const double motion[STATES][STATES] = {{1, 0.5, 0}, {0, 0.8, 0.5}, {0, 0, 1}};
static const double reading_variances[] = {[POSITION] = 1, [SPEED] = 4};

typedef struct {
    double mean[STATES], covariance[STATES][STATES];
} Gaussian;

static Gaussian gaussian_of(const Blocks *blocks)
{
    Gaussian gaussian;
    for (size_t i = 0; i < STATES; i++) {
        gaussian.mean[i] = test_row_moments(blocks, i).mean;
        for (size_t j = 0; j < STATES; j++)
            gaussian.covariance[i][j] = test_covariance(blocks, i, j);
    }
    return gaussian;
}

static Gaussian exact_forecast(Gaussian now, double noise)
{
    Gaussian next = {0};
    for (size_t i = 0; i < STATES; i++)
        for (size_t k = 0; k < STATES; k++) {
            next.mean[i] += motion[i][k] * now.mean[k];
            for (size_t j = 0; j < STATES; j++)
                for (size_t l = 0; l < STATES; l++)
                    next.covariance[i][j] += motion[i][k] * now.covariance[k][l] * motion[j][l];
        }
    next.covariance[SPEED][SPEED] += noise * noise;
    return next;
}

static Gaussian exact_update(Gaussian prior, size_t row, double value, double variance)
{
    Gaussian next = prior;
    for (size_t i = 0; i < STATES; i++) {
        double gain = prior.covariance[i][row] / (prior.covariance[row][row] + variance);
        next.mean[i] += gain * (value - prior.mean[row]);
        for (size_t j = 0; j < STATES; j++)
            next.covariance[i][j] -= gain * prior.covariance[row][j];
    }
    return next;
}

static void move_carts(Blocks *carts, double noise, Random *random)
{
    for (size_t member = 0; member < carts->members; member++) {
        double next[STATES] = {[SPEED] = noise * random_normal(random)};
        for (size_t i = 0; i < STATES; i++)
            for (size_t j = 0; j < STATES; j++)
                next[i] += motion[i][j] * blocks_row(carts, j)[member];
        for (size_t i = 0; i < STATES; i++)
            blocks_row(carts, i)[member] = (float)next[i];
    }
}

/* The worst of any entry at any step, in the exact filter's standard deviations. */
typedef struct {
    double mean, covariance;
} Gaps;

static void widen_gaps(Gaps *gaps, Gaussian got, Gaussian exact)
{
    for (size_t i = 0; i < STATES; i++) {
        ck_assert(isfinite(got.mean[i]));
        double variance = exact.covariance[i][i];
        gaps->mean = fmax(gaps->mean, fabs(got.mean[i] - exact.mean[i]) / sqrt(variance));
        for (size_t j = 0; j < STATES; j++)
            gaps->covariance =
                fmax(gaps->covariance, fabs(got.covariance[i][j] - exact.covariance[i][j]) /
                                           sqrt(variance * exact.covariance[j][j]));
    }
}

static const struct {
    int filter;
    size_t members;
    double noise, tolerance;
} cart_cases[] = {
    /* With no process noise nothing is sampled, so these are exact with the fewest members. */
    {TEST_ENKF, 4, 0, 1e-3},           {TEST_UKF, 6, 0, 1e-3},       {TEST_UKF, 7, 0, 1e-3},
    {TEST_PARTICLE, 10000, 0, 0.15},   {TEST_ENKF, 10000, 0.3, 0.1}, {TEST_UKF, 10000, 0.3, 0.1},
    {TEST_PARTICLE, 10000, 0.3, 0.15},
};

START_TEST(state_and_parameter_agree_with_the_exact_kalman_filter)
{
    Random random = {1}, world = {2};
    double noise = cart_cases[_i].noise;
    g_autoptr(Filter) filter = test_filter(cart_cases[_i].filter);
    g_auto(Blocks) truth = test_blocks(1, 1, STATES, &world);
    g_auto(Blocks) carts = test_blocks(cart_cases[_i].members, 1, STATES, &random);
    Gaussian exact = gaussian_of(&carts);
    Gaps gaps = {0};
    for (int step = 0; step < CART_STEPS; step++) {
        move_carts(&truth, noise, &world);
        move_carts(&carts, noise, &random);
        exact = exact_forecast(exact, noise);
        test_drop_readings(&carts);
        for (uint32_t row = POSITION; row <= SPEED; row++) {
            double variance = reading_variances[row];
            double value = *blocks_row(&truth, row) + sqrt(variance) * random_normal(&world);
            read_row(&carts, 0, row, value, variance);
            exact = exact_update(exact, row, value, variance);
        }
        filter_update(filter, &carts);
        widen_gaps(&gaps, gaussian_of(&carts), exact);
    }
    g_debug("%s, %zu members, noise %g: mean %.2g, covariance %.2g",
            test_filter_names[cart_cases[_i].filter], carts.members, noise, gaps.mean,
            gaps.covariance);
    ck_assert_near(gaps.mean, 0, cart_cases[_i].tolerance);
    ck_assert_near(gaps.covariance, 0, cart_cases[_i].tolerance);
    ck_assert_near(test_row_moments(&carts, PUSH).mean, *blocks_row(&truth, PUSH), 0.3);
    ck_assert_double_lt(test_row_moments(&carts, PUSH).variance, 0.02);
}
END_TEST

START_TEST(a_reading_moves_blocks_as_far_as_it_is_linked_to_them)
{
    enum { OWN, FULL, HALF, UNLINKED, COUNT };
    Random random = {1};
    g_autoptr(Filter) filter = test_filter(_i);
    g_auto(Blocks) blocks = test_blocks(2000, COUNT, 1, &random);
    for (size_t row = FULL; row < COUNT; row++)
        memcpy(blocks_row(&blocks, row), blocks_row(&blocks, OWN), blocks.members * sizeof(float));
    Moments before = test_row_moments(&blocks, OWN);
    read_row(&blocks, OWN, OWN, 1, 1);
    blocks_link(&blocks, FULL, 1);
    blocks_link(&blocks, HALF, 0.5F);
    filter_update(filter, &blocks);

    ck_assert_near(test_row_moments(&blocks, OWN).mean, 0.5, 0.04);
    ck_assert_near(test_row_moments(&blocks, FULL).mean, 0.5, 0.04);
    /* Half the shift is a quarter, and half the log likelihood gives a third. */
    ck_assert_near(test_row_moments(&blocks, HALF).mean, _i == TEST_PARTICLE ? 0.33 : 0.25, 0.04);
    ck_assert_near(test_row_moments(&blocks, UNLINKED).mean, before.mean, 1e-5);
    ck_assert_near(test_row_moments(&blocks, UNLINKED).variance, before.variance, 1e-4);
    ck_assert_near(test_covariance(&blocks, OWN, FULL), 0.5, 0.04);
    for (size_t member = 0; member < blocks.members; member++)
        ck_assert_uint_eq(blocks_parent(&blocks, UNLINKED, member), member);
}
END_TEST

static void assert_same_values(const Blocks *a, const Blocks *b)
{
    ck_assert_mem_eq(a->values.items, b->values.items, a->values.count * sizeof(float));
}

START_TEST(an_ignored_reading_makes_no_difference)
{
    g_auto(Blocks) plain = test_blocks(50, 2, 2, &(Random){1});
    g_auto(Blocks) burdened = test_blocks(50, 2, 2, &(Random){1});
    read_row(&plain, 0, 0, 1, 1);
    read_row(&burdened, 0, 0, 1, 1);
    read_row(&burdened, 0, 1, 1e30, INFINITY);
    blocks_link(&burdened, 1, 1);
    ARRAY_LAST(&burdened.readings).series = 1;

    g_autoptr(Filter) filter = test_filter(_i);
    g_autoptr(Filter) other = test_filter(_i);
    filter_update(filter, &plain);
    filter_update(other, &burdened);
    assert_same_values(&plain, &burdened);
}
END_TEST

static void assert_sound(const Blocks *blocks)
{
    size_t faults = 0;
    ARRAY_EACH (value, &blocks->values)
        faults += isfinite(*value) == 0;
    ARRAY_EACH (parent, &blocks->parents)
        faults += *parent >= blocks->members;
    ck_assert_uint_eq(faults, 0);
}

START_TEST(degenerate_input_stays_finite)
{
    static const size_t member_counts[] = {1, 2, 3, 7, 64};
    static const float spreads[] = {0, 1e-6F, 1, 1e6F};
    static const double values[] = {0, 5, -1e6, 1e15}, variances[] = {1e-30, 1e-6, 1, 1e30};
    Random random = {1};
    for (int trial = 0; trial < 1500; trial++) {
        g_autoptr(Filter) filter = test_filter(_i);
        g_auto(Blocks) blocks = test_blocks(member_counts[random_below(&random, 5)], 2, 3, &random);
        for (size_t row = 0; row < 6; row++) {
            float spread = spreads[random_below(&random, 4)];
            for (size_t member = 0; member < blocks.members; member++)
                blocks_row(&blocks, row)[member] *= spread;
        }
        uint32_t empty = blocks_add(&blocks, 0);
        for (uint32_t block = 0; block < 2; block++) {
            read_row(&blocks, block, 3 * block, values[random_below(&random, 4)],
                     variances[random_below(&random, 4)]);
            blocks_link(&blocks, empty, 1);
            ARRAY_LAST(&blocks.readings).series = random_below(&random, 2);
        }
        filter_update(filter, &blocks);
        assert_sound(&blocks);
    }
}
END_TEST

START_TEST(a_reading_far_from_every_member_is_followed)
{
    for (int power = 1; power <= 12; power++) {
        double value = pow(10, power);
        g_autoptr(Filter) filter = test_filter(_i);
        g_auto(Blocks) blocks = test_blocks(500, 1, 1, &(Random){1});
        read_row(&blocks, 0, 0, value, 1);
        filter_update(filter, &blocks);
        ck_assert_near(test_row_moments(&blocks, 0).mean / value, 0.5, 0.1);
    }
}
END_TEST

static double share_within(const Blocks *blocks, double low, double high)
{
    size_t within = 0;
    for (size_t member = 0; member < blocks->members; member++)
        within += blocks_row(blocks, 0)[member] > low && blocks_row(blocks, 0)[member] < high;
    return (double)within / (double)blocks->members;
}

/* Someone is 2 m to one side or the other, and only their squared distance is read. */
START_TEST(only_particles_part_into_two_modes)
{
    g_autoptr(Filter) filter = test_filter(_i);
    g_auto(Blocks) blocks = test_blocks(2000, 1, 2, &(Random){1});
    float *place = blocks_row(&blocks, 0), *square = blocks_row(&blocks, 1);
    for (size_t member = 0; member < blocks.members; member++)
        place[member] *= 2;
    for (int step = 0; step < 10; step++) {
        for (size_t member = 0; member < blocks.members; member++)
            square[member] = place[member] * place[member];
        test_drop_readings(&blocks);
        read_row(&blocks, 0, 1, 4, 9);
        filter_update(filter, &blocks);
    }
    if (_i == TEST_PARTICLE) {
        ck_assert_double_lt(share_within(&blocks, -1, 1), 0.1);
        ck_assert_double_gt(share_within(&blocks, -3, -1), 0.35);
        ck_assert_double_gt(share_within(&blocks, 1, 3), 0.35);
    } else {
        ck_assert_double_gt(share_within(&blocks, -1, 1), 0.3);
    }
}
END_TEST

/* Each member heads for one of three doors, which the filter never sees. */
START_TEST(parents_carry_a_category_to_its_exact_posterior)
{
    enum { MEMBERS = 3000, DOORS = 3 };
    g_autoptr(Filter) filter = test_filter(TEST_PARTICLE);
    g_auto(Blocks) blocks = test_blocks(MEMBERS, 1, 1, &(Random){1});
    for (size_t member = 0; member < MEMBERS; member++)
        blocks_row(&blocks, 0)[member] += (float)(member % DOORS);
    read_row(&blocks, 0, 0, 2, 2);
    filter_update(filter, &blocks);

    double shares[DOORS] = {0}, odds[DOORS], total = 0;
    for (size_t member = 0; member < MEMBERS; member++) {
        size_t parent = blocks_parent(&blocks, 0, member);
        /* So a simulation may copy members in place, in any order. */
        ck_assert_uint_eq(blocks_parent(&blocks, 0, parent), parent);
        shares[parent % DOORS] += 1.0 / MEMBERS;
    }
    for (int door = 0; door < DOORS; door++)
        total += odds[door] = exp(-pow(2 - door, 2) / (2 * (1 + 2)));
    for (int door = 0; door < DOORS; door++)
        ck_assert_near(shares[door], odds[door] / total, 0.02);
}
END_TEST

enum { BYSTANDERS = 8 };

/* Row 0 is new at each step and is read; the rest never change, and have nothing to do with it. */
static void read_beside_bystanders(Filter *filter, Blocks *blocks, uint32_t series, int steps,
                                   Random *random)
{
    for (int step = 0; step < steps; step++) {
        for (size_t member = 0; member < blocks->members; member++)
            blocks_row(blocks, 0)[member] = (float)random_normal(random);
        test_drop_readings(blocks);
        read_row(blocks, 0, 0, M_SQRT2 * random_normal(random), 1);
        ARRAY_LAST(&blocks->readings).series = series;
        filter_update(filter, blocks);
    }
}

static double variance_kept_by_bystanders(int which, uint32_t series)
{
    Random random = {1};
    g_autoptr(Filter) filter = test_filter(which);
    g_auto(Blocks) blocks = test_blocks(100, 1, 1 + BYSTANDERS, &random);
    double before = 0, after = 0;
    for (size_t row = 1; row <= BYSTANDERS; row++)
        before += test_row_moments(&blocks, row).variance;
    read_beside_bystanders(filter, &blocks, series, 3000, &random);
    for (size_t row = 1; row <= BYSTANDERS; row++)
        after += test_row_moments(&blocks, row).variance;
    g_debug("%s, series %u: %.2g of the variance kept", test_filter_names[which], series,
            after / before);
    return after / before;
}

START_TEST(in_a_series_unrelated_rows_keep_their_spread)
{
    ck_assert_near(variance_kept_by_bystanders(_i, 1), 1, 0.5);
    ck_assert_double_lt(variance_kept_by_bystanders(_i, 0), 0.05);
}
END_TEST

/* Such as sensors' biases. With more of them than members, chance correlations never wash out. */
START_TEST(slow_rows_keep_their_spread_while_many_others_are_read)
{
    enum { MEMBERS = 32, READ = 100 };
    Random random = {1};
    g_autoptr(Filter) filter = test_filter(TEST_ENKF);
    g_auto(Blocks) blocks = test_blocks(MEMBERS, 1, READ + BYSTANDERS, &random);
    for (int step = 0; step < 100; step++) {
        test_drop_readings(&blocks);
        for (uint32_t row = 0; row < READ; row++) {
            read_row(&blocks, 0, row, 0, 10);
            ARRAY_LAST(&blocks.readings).series = 1 + row;
        }
        filter_update(filter, &blocks);
    }
    double variance = 0;
    for (size_t row = READ; row < READ + BYSTANDERS; row++)
        variance += test_row_moments(&blocks, row).variance / BYSTANDERS;
    ck_assert_near(variance, 1, 0.35);
}
END_TEST

START_TEST(a_copied_or_reloaded_filter_goes_on_alike)
{
    g_autoptr(Filter) filter = test_filter(_i);
    g_auto(Blocks) past = test_blocks(20, 1, 4, &(Random){1});
    read_beside_bystanders(filter, &past, 2, 10, &(Random){2});

    g_autoptr(Filter) copy = filter_copy(filter);
    g_autoptr(Filter) loaded = test_filter(_i);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Archive archive = archive_for_saving(bytes);
    filter_transfer(filter, &archive);
    archive = archive_for_loading(bytes->data, bytes->len);
    filter_transfer(loaded, &archive);
    ck_assert(!archive.failed);

    g_auto(Blocks) expected = test_blocks(20, 1, 4, &(Random){3});
    read_beside_bystanders(filter, &expected, 2, 5, &(Random){4});
    for (int i = 0; i < 2; i++) {
        g_auto(Blocks) blocks = test_blocks(20, 1, 4, &(Random){3});
        read_beside_bystanders(i ? copy : loaded, &blocks, 2, 5, &(Random){4});
        assert_same_values(&blocks, &expected);
    }
}
END_TEST

START_TEST(sigma_points_are_mirrored_and_have_the_moments_of_the_members)
{
    size_t members = (size_t)_i;
    g_auto(Blocks) blocks = test_blocks(members, 1, STATES, &(Random){members});
    ARRAY_EACH (value, &blocks.values)
        *value = expf(*value);
    Gaussian before = gaussian_of(&blocks);
    unscented_redraw(&blocks);
    Gaussian after = gaussian_of(&blocks);

    Gaps gaps = {0};
    widen_gaps(&gaps, after, before);
    ck_assert_near(gaps.mean, 0, 1e-4);
    if (members / 2 >= STATES)
        ck_assert_near(gaps.covariance, 0, 1e-4);
    for (size_t row = 0; row < STATES; row++) {
        const float *points = blocks_row(&blocks, row);
        ck_assert_double_le(after.covariance[row][row], 1.0001 * before.covariance[row][row]);
        for (size_t k = 0; k + 1 < members; k += 2)
            ck_assert_near((points[k] + points[k + 1]) / 2, before.mean[row], 1e-4);
    }
}
END_TEST

START_TEST(an_unknown_filter_is_refused_by_name)
{
    Error error;
    ck_assert_ptr_null(filter_create("kalman", 1, &error));
    ck_assert_contains(error.message, "\"kalman\" is not one of particle, ukf, enkf and none");
}
END_TEST

TEST_SUITE(filter, tests)
{
    tcase_add_test(tests, slow_rows_keep_their_spread_while_many_others_are_read);
    tcase_add_loop_test(tests, state_and_parameter_agree_with_the_exact_kalman_filter, 0,
                        G_N_ELEMENTS(cart_cases));
    tcase_add_loop_test(tests, a_reading_moves_blocks_as_far_as_it_is_linked_to_them, 0,
                        TEST_FILTERS);
    tcase_add_loop_test(tests, an_ignored_reading_makes_no_difference, 0, TEST_FILTERS);
    tcase_add_loop_test(tests, degenerate_input_stays_finite, 0, TEST_FILTERS);
    tcase_add_loop_test(tests, a_reading_far_from_every_member_is_followed, 0, TEST_FILTERS);
    tcase_add_loop_test(tests, only_particles_part_into_two_modes, 0, TEST_FILTERS);
    tcase_add_test(tests, parents_carry_a_category_to_its_exact_posterior);
    tcase_add_loop_test(tests, in_a_series_unrelated_rows_keep_their_spread, 0, TEST_FILTERS);
    tcase_add_loop_test(tests, a_copied_or_reloaded_filter_goes_on_alike, 0, TEST_FILTERS);
    tcase_add_loop_test(tests, sigma_points_are_mirrored_and_have_the_moments_of_the_members, 2,
                        10);
    tcase_add_test(tests, an_unknown_filter_is_refused_by_name);
}
