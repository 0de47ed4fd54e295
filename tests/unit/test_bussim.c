#include <math.h>

#include "tests/support/support.h"
#include "tools/throng/studies/bussim/calibrate.h"
#include "tools/throng/studies/bussim/follow.h"

static BusParameters draw_truth(float drift, Random *random)
{
    BusParameters truth = bussim_draw_parameters(1, random);
    truth.most_arrivals_per_min = 1;
    truth.drift = drift;
    return truth;
}

static BusTable *run_of(const BusParameters *parameters, Random *random)
{
    BusTable *positions = g_new(BusTable, 1);
    bussim_run(parameters, random_bits(random), positions);
    return positions;
}

START_TEST(with_no_passengers_buses_gather_speed_and_never_stop)
{
    Random random = {0};
    g_autofree BusTable *positions = run_of(&(BusParameters){.speed_m_per_s = 14}, &random);
    /* From -140 m, at 6, 9, 12 and then 14 m/s. The second bus is due out at 300 s. */
    ck_assert_near(positions->m[0][0], -80, 0);
    ck_assert_near(positions->m[102][0], 130 + 100 * 140, 0);
    ck_assert_near(positions->m[27][1], -140, 0);
    ck_assert_near(positions->m[28][1], -80, 0);
    ck_assert_near(positions->m[BUSSIM_STEPS - 1][0], 40030, 0);
}
END_TEST

START_TEST(the_published_measure_lets_opposite_errors_cancel)
{
    g_autofree BusTable *truth = g_new0(BusTable, 1);
    g_autofree BusTable *predicted = g_new0(BusTable, 1);
    for (int step = 0; step < BUSSIM_STEPS; step++) {
        truth->m[step][0] = 5000;
        predicted->m[step][0] = step % 2 ? 5100 : 4900;
        predicted->m[step][1] = 50000;
    }
    BusErrors errors = bussim_errors(predicted, truth);
    ck_assert_near(errors.published_m, 0, 1e-9);
    ck_assert_near(errors.rmse_m, 100 / sqrt(BUSSIM_BUSES), 1e-6);
    ck_assert_near(errors.rmse_on_route_m, 100, 1e-6);
}
END_TEST

START_TEST(calibration_comes_near_a_second_run_of_the_truth)
{
    Random random = random_stream(1, 0);
    BusParameters truth = draw_truth(0, &random), guess = bussim_draw_parameters(2, &random);
    guess.speed_m_per_s = 12.5F;
    BusParameters calibrated =
        bussim_calibrate(&truth, &guess, (CalibrationEffort){100, 3}, &random);
    g_autofree BusTable *real = run_of(&truth, &random);
    g_autofree BusTable *before = run_of(&guess, &random);
    g_autofree BusTable *after = run_of(&calibrated, &random);
    ck_assert_double_gt(bussim_errors(before, real).rmse_on_route_m, 2000);
    ck_assert_double_lt(bussim_errors(after, real).rmse_on_route_m, 1000);
}
END_TEST

START_TEST(the_filter_follows_drifting_traffic_from_a_wrong_start)
{
    Random random = random_stream(2, (uint64_t)_i);
    BusParameters truth = draw_truth(0.175F, &random), guess = bussim_draw_parameters(2, &random);
    g_autofree BusTable *real = run_of(&truth, &random);
    g_autofree BusTable *predicted = g_new(BusTable, 1);
    bussim_follow(&guess, real, 100, random_bits(&random), predicted);
    BusErrors errors = bussim_errors(predicted, real);
    ck_assert_double_lt(errors.published_m, 24);
    ck_assert_double_lt(errors.rmse_on_route_m, 25);
}
END_TEST

TEST_SUITE(bussim, tests)
{
    tcase_add_test(tests, with_no_passengers_buses_gather_speed_and_never_stop);
    tcase_add_test(tests, the_published_measure_lets_opposite_errors_cancel);
    tcase_add_test(tests, calibration_comes_near_a_second_run_of_the_truth);
    tcase_add_loop_test(tests, the_filter_follows_drifting_traffic_from_a_wrong_start, 0, 2);
}
