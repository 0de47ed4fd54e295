/* fit, predict, explain and scenario, as a user runs them. */
#include <math.h>

#include "tests/support/park.h"
#include "tests/support/support.h"

typedef struct {
    const char *site, *visits, *model;
} Files;

static Files fit_park(const char *flags)
{
    g_autoptr(Site) site = park_site();
    g_autoptr(Routes) routes = routes_create(site, NULL);
    g_auto(Visits) visits = {0};
    park_simulate(routes, 140, 1, &visits);
    g_autofree char *text = cJSON_Print(site->document);
    Files files = {test_file("site.json", text), park_write_visits(site, &visits),
                   test_path("model.json")};
    g_auto(Outcome) fit = test_throng("fit %s --visits %s --output %s %s", files.site, files.visits,
                                      files.model, flags);
    ck_assert_msg(fit.status == 0, "%s", fit.err);
    ck_assert_contains(fit.err, "log loss on held-out visitors");
    return files;
}

static char *read_text(const char *path)
{
    char *text = NULL;
    ck_assert(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static Outcome predict_before(Files files, const char *last_row)
{
    g_autofree char *rows = g_strconcat("visitor,place,arrive,leave\n"
                                        "ann,g,2026-06-08T10:00:00Z,2026-06-08T10:00:00Z\n"
                                        "ann,p2,2026-06-08T10:04:00Z,2026-06-08T10:14:00Z\n",
                                        last_row, NULL);
    return test_throng("predict %s --model %s --visits %s", files.site, files.model,
                       test_file("ann.csv", rows));
}

START_TEST(odds_add_up_and_know_nothing_of_later_stops)
{
    Files files = fit_park(_i ? "--choice gnn --time-budget" : "--choice logit");
    g_auto(Outcome) left =
        predict_before(files, "ann,g,2026-06-08T10:20:00Z,2026-06-08T10:20:00Z\n");
    g_auto(Outcome) stayed =
        predict_before(files, "ann,p7,2026-06-08T11:00:00Z,2026-06-08T12:00:00Z\n");
    ck_assert_str_eq(left.out, stayed.out);
    ck_assert(g_str_has_prefix(left.out, "visitor,step,place,probability\nann,0,g,"));

    g_auto(GStrv) lines = g_strsplit(g_strstrip(left.out), "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 1 + 2 * PARK_PLACES);
    double sum = 0;
    for (char **line = lines + 1; *line; line++)
        sum += g_ascii_strtod(strrchr(*line, ',') + 1, NULL);
    ck_assert_near(sum, 2, 1e-3);
}
END_TEST

START_TEST(explain_gives_a_table_and_a_dot_for_each_group_and_decision)
{
    Files files = fit_park("--choice logit");
    g_auto(Outcome) explain =
        test_throng("explain %s --model %s --visits %s --decisions 10 --svg %s", files.site,
                    files.model, files.visits, test_path("why.svg"));
    ck_assert_int_eq(explain.status, 0);
    ck_assert_contains(explain.out, "\ntravel times,0.");
    g_autofree char *svg = read_text(test_path("why.svg"));
    g_auto(GStrv) pieces = g_strsplit(svg, "<circle", -1);
    ck_assert_uint_eq(g_strv_length(pieces), 1 + 7 * 10);
}
END_TEST

START_TEST(a_model_without_choices_is_refused_with_the_remedy)
{
    const char *model = test_file("model.json", "{\"format\": \"throng-model\", \"version\": 1, "
                                                "\"site\": \"castle\", \"model\": \"venue\"}");
    g_auto(Outcome) predict =
        test_throng("predict config/sites/castle/site.json --model %s --visits none.csv", model);
    ck_assert_int_eq(predict.status, 1);
    ck_assert_contains(predict.err, "model.json: holds no choice model; `throng fit` learns one");
}
END_TEST

START_TEST(coarse_sequences_alone_give_a_choice_model)
{
    g_autoptr(GString) text = g_string_new("Visitor;Time;Zone\n");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(
            text, "%d;2026-06-15T10:%02d:00Z;Formal Gardens\n%d;2026-06-15T11:10:00Z;LAKE\n", i, i,
            i);
    g_auto(Outcome) fit =
        test_throng("fit config/sites/castle/site.json --sequences %s --choice logit --output %s",
                    test_file("sequences.csv", text->str), test_path("model.json"));
    ck_assert_msg(fit.status == 0, "%s", fit.err);
    ck_assert(!strstr(fit.err, "outside"));
    g_autofree char *model = read_text(test_path("model.json"));
    ck_assert_contains(model, "option_linear");
}
END_TEST

START_TEST(the_demo_shuttle_is_ridden)
{
    g_auto(Outcome) run =
        test_throng("scenario config/sites/castle/site.json "
                    "config/sites/castle/shuttle.json --day 2026-06-15 --members 4");
    ck_assert_int_eq(run.status, 0);
    ck_assert(g_str_has_prefix(run.out, "time,case,subject,quantity,mean,p05,p50,p95\n"
                                        "2026-06-14T23:00:00Z,baseline,site,occupancy,"));
    const char *riders = "2026-06-15T23:00:00Z,change,south-gate/treetops,riders,";
    ck_assert_contains(run.out, riders);
    ck_assert_double_gt(g_ascii_strtod(strstr(run.out, riders) + strlen(riders), NULL), 20);
}
END_TEST

START_TEST(the_report_keeps_users_text_as_text_and_loads_nothing)
{
    const char *scenario = test_file(
        "kiosk.json", "{\"name\": \"<script>1</script>\", \"places\": [{\"id\": \"k\", \"name\": "
                      "\"<img src=x>\", \"lat\": 52.3135, \"lon\": -2.9425, \"capacity\": 2}], "
                      "\"paths\": [{\"from\": \"well\", \"to\": \"k\"}]}");
    g_auto(Outcome) run = test_throng(
        "scenario config/sites/castle/site.json %s --day 2026-06-15 --members 2 --html %s",
        scenario, test_path("report.html"));
    ck_assert_msg(run.status == 0, "%s", run.err);
    g_autofree char *page = read_text(test_path("report.html"));
    ck_assert_contains(page, "<h1>&lt;script&gt;1");
    ck_assert_contains(page, "<figcaption>&lt;img src=x&gt;</figcaption><svg");
    ck_assert(!strstr(page, "<script") && !strstr(page, "<img") && !strstr(page, "http") &&
              !strstr(page, "nan,"));
}
END_TEST

START_TEST(a_refused_scenario_names_its_file_and_prints_no_results)
{
    g_auto(Outcome) run =
        test_throng("scenario config/sites/castle/site.json %s --day 2026-06-15",
                    test_file("moat.json", "{\"closures\": [{\"place\": \"moat\"}]}"));
    ck_assert_int_eq(run.status, 1);
    ck_assert_contains(run.err, "moat.json: closures[0]: \"place\" is \"moat\"");
    ck_assert_str_eq(run.out, "");
}
END_TEST

TEST_SUITE(choices, tests)
{
    tcase_add_loop_test(tests, odds_add_up_and_know_nothing_of_later_stops, 0, 2);
    tcase_add_test(tests, explain_gives_a_table_and_a_dot_for_each_group_and_decision);
    tcase_add_test(tests, a_model_without_choices_is_refused_with_the_remedy);
    tcase_add_test(tests, coarse_sequences_alone_give_a_choice_model);
    tcase_add_test(tests, the_demo_shuttle_is_ridden);
    tcase_add_test(tests, the_report_keeps_users_text_as_text_and_loads_nothing);
    tcase_add_test(tests, a_refused_scenario_names_its_file_and_prints_no_results);
}
