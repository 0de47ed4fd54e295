#include <math.h>

#include "learn/choice/explain.h"
#include "learn/choice/fit.h"
#include "learn/choice/prior.h"
#include "tests/support/park.h"
#include "tests/support/support.h"

typedef struct {
    Site *site;
    Routes *routes;
    Visits visits;
    Model *model;
    Choice *choice;
    Chooser *chooser;
} Fitted;

static Fitted fit_park(size_t visitors, FitOptions options)
{
    Error error;
    Fitted park = {.site = park_site()};
    park.routes = routes_create(park.site, NULL);
    park.model = model_create(park.site);
    park_simulate(park.routes, visitors, 1, &park.visits);
    ck_assert_ok(choice_fit(park.site, &park.visits, &options, park.model, &error), &error);
    park.choice = choice_load(park.model, &error);
    ck_assert_ok(park.choice, &error);
    park.chooser = chooser_create(park.choice, park.site, park.routes, NULL);
    return park;
}

static void fitted_clear(Fitted *park)
{
    chooser_free(park->chooser);
    choice_free(park->choice);
    model_free(park->model);
    visits_clear(&park->visits);
    routes_free(park->routes);
    site_free(park->site);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fitted, fitted_clear)

/* The mean of log(true odds / learnt odds) over new visitors' choices. */
static double divergence(const Chooser *chooser, const Routes *true_routes)
{
    g_auto(Visits) visits = {0};
    g_auto(Questions) questions = {0};
    park_simulate(true_routes, 200, 2, &visits);
    double sum = 0;
    ARRAY_EACH (visit, &visits.list) {
        const VisitStop *stops = visit_stops(&visits, visit);
        Journey journey = {0};
        unsigned seen = 0;
        for (size_t i = 0; i + 1 < visit->stop_count; seen |= 1U << stops[++i].place) {
            double truth[PARK_PLACES];
            park_odds(true_routes, stops[i].place, seen, truth);
            journey_add(&journey, chooser->site, stops[i]);
            choice_batch_reset(&questions.batch);
            chooser_ask(chooser, &journey, &questions);
            chooser_answer(chooser, &questions);
            for (size_t place = 0; place < PARK_PLACES; place++)
                sum += truth[place] ? truth[place] * log(truth[place] / questions.odds.items[place])
                                    : 0;
        }
    }
    return sum / (double)(visits.stops.count - visits.list.count);
}

START_TEST(each_kind_recovers_the_rule_and_keeps_to_it_when_paths_get_quicker)
{
    g_auto(Fitted) park = fit_park(600, (FitOptions){.choice = choice_kind_name((ChoiceKind)_i)});
    ck_assert_int_eq(park.choice->networks.items[0].kind, _i);
    ck_assert_double_lt(divergence(park.chooser, park.routes), 0.035);

    g_autoptr(Routes) quicker = routes_create(park.site, (double[]){3, 3, 3, 3, 3, 3, 3, 3});
    g_autoptr(Chooser) changed = chooser_create(park.choice, park.site, quicker, NULL);
    ck_assert_double_lt(divergence(changed, quicker), divergence(park.chooser, quicker) / 2);
}
END_TEST

/* Decisions that list every place, so that both the gates' softmax and the places' are in play. */
static void ask_about_history(const Fitted *park, Random *random, Questions *questions)
{
    Journey journey = {0};
    for (size_t i = 0; i < 12; i++) {
        journey_add(&journey, park->site, park->visits.stops.items[i]);
        chooser_ask(park->chooser, &journey, questions);
        ARRAY_LAST(&questions->batch.decisions).chosen = random_below(random, PARK_PLACES);
        ARRAY_LAST(&questions->batch.decisions).gate_count = 3;
    }
    ARRAY_EACH (feature, &questions->batch.option_features)
        *feature += 0.3F * (float)random_normal(random);
}

START_TEST(gradients_match_finite_differences)
{
    const float step = 1e-3F;
    g_auto(Fitted) park = fit_park(30, (FitOptions){.choice = "logit"});
    g_auto(Questions) questions = {0};
    g_auto(Tape) tape = {0};
    Random random = random_stream(3, 0);
    ask_about_history(&park, &random, &questions);
    g_auto(Network) network = network_create((ChoiceKind)_i, PARK_PLACES);
    ARRAY_EACH (weight, &network.weights)
        *weight = 0.2F * (float)random_normal(&random);
    const Graph *graph = &park.chooser->graph;
    g_autofree float *gradient = g_new0(float, network.weights.count);
    network_loss(&network, graph, &questions.batch, &tape, gradient);

    size_t telling = 0;
    for (size_t i = 0; i < network.weights.count; i += 1 + i / 400) {
        float *weight = &network.weights.items[i];
        double here = network_loss(&network, graph, &questions.batch, &tape, NULL);
        *weight += step;
        double up = (network_loss(&network, graph, &questions.batch, &tape, NULL) - here) / step;
        *weight -= 2 * step;
        double down = (here - network_loss(&network, graph, &questions.batch, &tape, NULL)) / step;
        *weight += step;
        /* Where a rectifier bends within the step, the two sides differ by that much. */
        ck_assert_near(gradient[i], (up + down) / 2, 0.01 + fabs(up - down));
        telling += fabsf(gradient[i]) > 4 * (0.01 + fabs(up - down));
    }
    ck_assert_uint_gt(telling, 30);
}
END_TEST

START_TEST(threads_change_nothing)
{
    g_autoptr(Pool) pool = pool_create(3);
    g_auto(Fitted) alone = fit_park(40, (FitOptions){0});
    g_auto(Fitted) together = fit_park(40, (FitOptions){.pool = pool});
    ck_assert(cJSON_Compare(alone.model->document, together.model->document, true));
}
END_TEST

static void ask_after_first_stop(const Chooser *chooser, Questions *questions)
{
    double start_s = test_time_s("2026-06-08T10:00:00Z");
    Journey journey = {0};
    journey_add(&journey, chooser->site, (VisitStop){0, start_s, start_s});
    journey_add(&journey, chooser->site, (VisitStop){1, start_s + 120, start_s + 700});
    chooser_ask(chooser, &journey, questions);
    chooser_answer(chooser, questions);
}

START_TEST(attraction_scales_the_odds_and_a_new_place_is_an_average_one)
{
    g_auto(Fitted) park = fit_park(300, (FitOptions){.choice = "mlp"});
    g_auto(Questions) before = {0};
    ask_after_first_stop(park.chooser, &before);

    Error error;
    cJSON *document = park_document("");
    cJSON *places = cJSON_GetObjectItem(document, "places");
    cJSON_AddNumberToObject(cJSON_GetArrayItem(places, 2), "attraction", 3);
    cJSON_AddItemToArray(places, test_json("{'id': 'new', 'x': 450, 'y': 5}"));
    cJSON_AddItemToArray(cJSON_GetObjectItem(document, "paths"),
                         test_json("{'from': 'p3', 'to': 'new'}"));
    g_autoptr(Site) site = site_from_json(document, ".", &error);
    g_autoptr(Routes) routes = routes_create(site, NULL);
    g_autoptr(Chooser) chooser = chooser_create(park.choice, site, routes, NULL);
    g_auto(Questions) after = {0};
    ask_after_first_stop(chooser, &after);

    const float *old = before.odds.items, *now = after.odds.items;
    ck_assert_near(now[2] / now[3] / (old[2] / old[3]), 3, 0.05);
    ck_assert_near(log2f(now[PARK_PLACES] / now[3]), 0, 1.2);
}
END_TEST

START_TEST(a_budget_is_recovered_from_its_bounds)
{
    enum { VISITS = 2000 };
    static BudgetBounds visits[VISITS];
    Random random = random_stream(4, 0);
    for (size_t i = 0; i < VISITS; i++) {
        double budget_s = 3600 + random_below(&random, 3600);
        for (visits[i] = (BudgetBounds){0}; visits[i].most_s < budget_s;)
            visits[i] = (BudgetBounds){visits[i].most_s,
                                       visits[i].most_s + 60 + random_below(&random, 1200)};
    }
    Budget budget = budget_fit(visits, VISITS);
    ck_assert_near(budget_leave_chance(&budget, 0, 3000), 0, 0.01);
    ck_assert_near(budget_leave_chance(&budget, 0, 5400), 0.5, 0.05);
    ck_assert_near(budget_leave_chance(&budget, 5400, 6300), 0.5, 0.07);
    ck_assert_near(budget_leave_chance(&budget, 9000, 9900), 1, 0.01);
}
END_TEST

START_TEST(shap_values_add_up_and_find_what_matters)
{
    g_auto(Fitted) park = fit_park(400, (FitOptions){.choice = "logit", .time_budget = _i});
    ck_assert_int_eq(park.choice->budgeted, _i);
    Explanations explanations = explain_choices(park.chooser, &park.visits, 25, 0, NULL);
    ck_assert_uint_eq(explanations.count, 25);
    double moved[INPUT_GROUPS] = {0};
    ARRAY_EACH (explanation, &explanations) {
        double sum = 0;
        for (InputGroup group = 0; group < INPUT_GROUPS; group++) {
            sum += explanation->chosen[group];
            moved[group] += explanation->moved[group];
        }
        ck_assert_near(sum, explanation->odds - explanation->base, 1e-5);
    }
    for (InputGroup group = 0; group < INPUT_GROUPS; group++)
        if (group == INPUT_TRAVEL_TIMES || group == INPUT_ATTRACTION || group == INPUT_PLACES_SEEN)
            ck_assert_double_gt(moved[group], 3 * moved[INPUT_TIME_OF_DAY]);
    ARRAY_CLEAR(&explanations);
}
END_TEST

START_TEST(too_short_a_history_fails_only_if_a_model_was_asked_for)
{
    Error error;
    g_autoptr(Site) site = park_site();
    g_autoptr(Model) model = model_create(site);
    ck_assert(choice_fit(site, &(Visits){0}, &(FitOptions){0}, model, &error));
    ck_assert(!choice_is_in(model));
    ck_assert(!choice_fit(site, &(Visits){0}, &(FitOptions){.choice = "mlp"}, model, &error));
    ck_assert_contains(error.message, "needs 30 moves");
    ck_assert(!choice_fit(site, &(Visits){0}, &(FitOptions){.choice = "tree"}, model, &error));
    ck_assert_contains(error.message, "logit, mlp, mos or gnn");
}
END_TEST

/* One zone holds two places, so only the counters can say which of them people go to. */
START_TEST(counters_settle_what_coarse_sequences_leave_open)
{
    g_autoptr(Site) site = test_site(
        "{'id': 's', 'places': [{'id': 'g', 'gate': true}, {'id': 'a'}, {'id': 'b'}], 'paths': ["
        "{'from': 'g', 'to': 'a', 'length_m': 50}, {'from': 'g', 'to': 'b', 'length_m': 50}], "
        "'zones': [{'id': 'z', 'places': ['a', 'b']}], 'sensors': ["
        "{'id': 'a', 'kind': 'footfall', 'place': 'a'}, "
        "{'id': 'b', 'kind': 'flow', 'from': 'g', 'to': 'b'}]}");
    g_autoptr(GString) text = g_string_new("visitor,time,zone\n");
    for (int i = 0; i < 400; i++)
        g_string_append_printf(text, "%d,2026-06-01T10:12:00Z,z\n%d,2026-06-01T10:00:00Z,town\n", i,
                               i);
    FitOptions options = {.sequences_path = test_file("sequences.csv", text->str)};
    g_auto(Observations) counts = {0};
    for (uint32_t sensor = 0; sensor < 2 && _i; sensor++)
        observations_add(&counts, (Observation){.sensor = sensor, .value = sensor ? 100 : 400});

    Error error;
    g_auto(Visits) visits = {0};
    ck_assert_ok(prior_add_visits(site, &counts, &options, &visits, &error), &error);
    ck_assert_near((double)visits.list.count, 400, 1);
    double stops[3] = {0};
    ARRAY_EACH (stop, &visits.stops)
        stops[stop->place]++;
    ck_assert_near(stops[1] / (stops[1] + stops[2]), _i ? 0.8 : 0.5, 0.06);
}
END_TEST

TEST_SUITE(choice, tests)
{
    tcase_add_loop_test(tests, each_kind_recovers_the_rule_and_keeps_to_it_when_paths_get_quicker,
                        0, CHOICE_KINDS);
    tcase_add_loop_test(tests, gradients_match_finite_differences, 0, CHOICE_KINDS);
    tcase_add_test(tests, threads_change_nothing);
    tcase_add_test(tests, attraction_scales_the_odds_and_a_new_place_is_an_average_one);
    tcase_add_test(tests, a_budget_is_recovered_from_its_bounds);
    tcase_add_loop_test(tests, shap_values_add_up_and_find_what_matters, 0, 2);
    tcase_add_test(tests, too_short_a_history_fails_only_if_a_model_was_asked_for);
    tcase_add_loop_test(tests, counters_settle_what_coarse_sequences_leave_open, 0, 2);
}
