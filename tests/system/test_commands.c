/* simulate, fit and replay as a user runs them, and what every command has in common. */
#include "tests/support/support.h"

#define CASTLE "config/sites/castle/site.json"
#define MORNING "--start 2026-06-15T10:00:00 --duration 20m"

static const char *simulated_morning(void)
{
    g_auto(Outcome) day =
        test_throng("simulate " CASTLE " " MORNING " --truth %s", test_path("truth.csv"));
    ck_assert_int_eq(day.status, 0);
    return test_file("readings.csv", day.out);
}

START_TEST(every_command_has_help_with_an_example)
{
    g_auto(Outcome) usage = test_throng("--help");
    g_auto(GStrv) lines = g_strsplit(usage.out, "\n", -1);
    int commands = 0;
    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, "  "))
            continue;
        const char *name = g_strdelimit(*line + 2, " ", '\0');
        g_auto(Outcome) help = test_throng("%s --help", name);
        ck_assert_int_eq(help.status, 0);
        ck_assert_contains(help.out, "Example");
        commands++;
    }
    ck_assert_int_ge(commands, 6);
}

static const struct {
    const char *words;
    int status;
    const char *message;
} mistakes[] = {
    {"", 2, "Usage"},
    {"replya", 2, "no command \"replya\""},
    {"replay " CASTLE, 2, "SITE and OBSERVATIONS"},
    {"replay " CASTLE " x.csv --filter kalman", 2, "\"kalman\" is not one of"},
    {"replay " CASTLE " x.csv --every soon", 2, "--every: \"soon\""},
    {"replay " CASTLE " x.csv --every 0", 2, "--every must be"},
    {"replay " CASTLE " x.csv --members 1", 2, "--members"},
    {"replay --db x.db --seed 4", 2, "the journal gives"},
    {"replay " CASTLE " missing.csv", 1, "missing.csv: No such file"},
    {"replay " CASTLE " x.csv --model " CASTLE, 1, "not a model file"},
    {"fit " CASTLE " --output m", 2, "--counts"},
    {"simulate " CASTLE " --start 15/6/26", 2, "--start"},
};

START_TEST(a_mistake_gets_its_cause_and_the_right_status)
{
    g_auto(Outcome) outcome = test_throng("%s", mistakes[_i].words);
    ck_assert_int_eq(outcome.status, mistakes[_i].status);
    ck_assert_contains(outcome.err, mistakes[_i].message);
    ck_assert_str_eq(outcome.out, "");
}

START_TEST(a_replay_repeats_on_any_threads_and_never_looks_ahead)
{
    const char *readings = simulated_morning();
    const char *model = test_path("castle.model");
    g_auto(Outcome) fitted = test_throng("fit " CASTLE " --counts %s --output %s", readings, model);
    ck_assert_msg(fitted.status == 0, "%s", fitted.err);

    g_autofree char *flags =
        g_strdup_printf("--model %s --every 5m --horizons 0,10m --members 16", model);
    g_auto(Outcome) whole = test_throng("replay " CASTLE " %s %s --threads 1", readings, flags);
    g_auto(Outcome) again = test_throng("replay " CASTLE " %s %s --threads 3", readings, flags);
    ck_assert(g_str_has_prefix(whole.out, "time,horizon_s,subject,quantity,mean,p05,p50,p95\n"));
    ck_assert_contains(whole.out, "5:00Z,600,site,occupancy,");
    ck_assert(strcmp(whole.out, again.out) == 0);

    g_autofree char *text = NULL;
    ck_assert(g_file_get_contents(readings, &text, NULL, NULL));
    strstr(text, ":12:00Z")[-(int)strlen("2026-06-15T10")] = '\0';
    g_auto(Outcome) early =
        test_throng("replay " CASTLE " %s %s", test_file("early.csv", text), flags);
    ck_assert_contains(early.out, ":10:00Z,0,site,");
    ck_assert(g_str_has_prefix(whole.out, early.out));
}

TEST_SUITE(commands, tests)
{
    tcase_add_test(tests, every_command_has_help_with_an_example);
    tcase_add_loop_test(tests, a_mistake_gets_its_cause_and_the_right_status, 0,
                        G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_replay_repeats_on_any_threads_and_never_looks_ahead);
}
