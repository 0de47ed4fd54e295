/* The StationSim studies, as their users call them. */
#include <math.h>

#include "tests/support/support.h"

/* The figures that follow `start` in the row that begins with it. Freed with g_free. */
static double *figures_after(const Outcome *outcome, const char *start)
{
    ck_assert_msg(outcome->status == 0, "%s", outcome->err);
    g_autofree char *marker = g_strconcat("\n", start, NULL);
    ck_assert_contains(outcome->out, marker);
    g_auto(GStrv) fields = g_strsplit_set(strstr(outcome->out, marker) + strlen(marker), ",\n", 8);
    double *figures = g_new0(double, 8);
    for (size_t i = 0; fields[i]; i++)
        figures[i] = g_ascii_strtod(fields[i], NULL);
    return figures;
}

START_TEST(the_published_settings_behave_as_stationsim)
{
    static const struct {
        const char *row;
        double mean, standard_error;
    } published[] = {{"steps_taken,80,", 279.1, 2.9},
                     {"delay,80,", 21.1, 0.5},
                     {"collisions,80,", 78.0, 1.9},
                     {"wiggles,80,", 7.36, 0.16}};
    g_auto(Outcome) study = test_throng("experiment --study stationsim --runs 80");
    for (size_t i = 0; i < G_N_ELEMENTS(published); i++) {
        g_autofree double *ours = figures_after(&study, published[i].row);
        ck_assert_double_lt(ours[1], 2.5 * published[i].standard_error);
        ck_assert_near(ours[0], published[i].mean, 3 * hypot(ours[1], published[i].standard_error));
    }
}
END_TEST

START_TEST(a_hundred_particles_halve_the_published_error_and_beat_the_fixes)
{
    enum { E, RAW_E = 2 };
    g_auto(Outcome) study = test_throng("experiment --study particles --runs 1");
    g_autofree double *forty = figures_after(&study, "40,100,1,");
    g_autofree double *four_hundred = figures_after(&study, "400,100,1,");
    ck_assert_double_lt(forty[E], 9.3 / 2);
    ck_assert_double_lt(forty[E], forty[RAW_E]);
    ck_assert_double_lt(four_hundred[E], four_hundred[RAW_E]);
}
END_TEST

START_TEST(the_ukf_beats_the_published_table_where_most_are_tracked)
{
    g_auto(Outcome) study = test_throng("experiment --study ukf --runs 1");
    const char *const rows[] = {"10,1,0,1,", "30,1,0,1,", "10,0.75,0,1,", "30,0.75,0,1,"};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree double *ours = figures_after(&study, rows[i]);
        ck_assert_double_gt(ours[0], 0);
        ck_assert_double_lt(ours[0], 0.5);
    }
}
END_TEST

TEST_SUITE(concourse_studies, tests)
{
    tcase_add_test(tests, the_published_settings_behave_as_stationsim);
    tcase_add_test(tests, a_hundred_particles_halve_the_published_error_and_beat_the_fixes);
    tcase_add_test(tests, the_ukf_beats_the_published_table_where_most_are_tracked);
}
