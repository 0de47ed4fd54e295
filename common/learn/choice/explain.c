#include "learn/choice/explain.h"

#include <math.h>
#include <string.h>

enum { COALITIONS = 1 << INPUT_GROUPS, BACKGROUNDS = 4 };

static const char *const group_names[INPUT_GROUPS] = {
    "current place", "travel times", "attraction",      "travel volumes",
    "places seen",   "time of day",  "time since entry"};

/* Features that are not listed belong to the current place. */
static const InputGroup situation_groups[SITUATION_FEATURES] = {
    [SITUATION_WAY_OUT] = INPUT_TRAVEL_TIMES,
    [SITUATION_ONE_STOP... SITUATION_REPEATS] = INPUT_PLACES_SEEN,
    [SITUATION_ELAPSED... SITUATION_LOG_SINCE_CHOICE] = INPUT_TIME_SINCE_ENTRY,
    [SITUATION_DAY_SINE... SITUATION_HALF_DAY_COSINE] = INPUT_TIME_OF_DAY,
};

static const InputGroup option_groups[OPTION_FEATURES] = {
    [OPTION_TRAVEL... OPTION_LOG_TRAVEL] = INPUT_TRAVEL_TIMES,
    [OPTION_POPULARITY] = INPUT_ATTRACTION,
    [OPTION_SEEN... OPTION_FROM_SEEN] = INPUT_PLACES_SEEN,
    [OPTION_VOLUME... OPTION_VOLUME_BACK] = INPUT_TRAVEL_VOLUMES,
    [OPTION_AFTER_PREVIOUS... OPTION_BEFORE_SEEN] = INPUT_PLACES_SEEN,
    [OPTION_AT_HOUR] = INPUT_TIME_OF_DAY,
};

const char *input_group_name(InputGroup group)
{
    return group_names[group];
}

typedef struct {
    Journey journey;
    uint32_t chosen;
} Moment;

typedef struct {
    const Chooser *chooser;
    uint64_t seed;
    ARRAY(Moment) moments;
    Explanation *explanations;
} Explainer;

typedef struct {
    Decision decision;
    ChoiceOptions options;
} Inputs;

static bool has(unsigned coalition, InputGroup group)
{
    return coalition >> group & 1;
}

static ChoiceSituation mix_situations(const ChoiceSituation *own, const ChoiceSituation *other,
                                      unsigned coalition)
{
    ChoiceSituation mixed = has(coalition, INPUT_PLACES_SEEN) ? *own : *other;
    for (size_t i = 0; i < SITUATION_FEATURES; i++)
        mixed.features[i] = (has(coalition, situation_groups[i]) ? own : other)->features[i];
    mixed.place = (has(coalition, INPUT_CURRENT_PLACE) ? own : other)->place;
    mixed.here = (has(coalition, INPUT_CURRENT_PLACE) ? own : other)->here;
    mixed.leave_chance = (has(coalition, INPUT_TIME_SINCE_ENTRY) ? own : other)->leave_chance;
    return mixed;
}

static ChoiceOption mix_options(const ChoiceOption *own, const ChoiceOption *other,
                                unsigned coalition)
{
    ChoiceOption mixed = has(coalition, INPUT_ATTRACTION) ? *own : *other;
    for (size_t i = 0; i < OPTION_FEATURES; i++)
        mixed.features[i] = (has(coalition, option_groups[i]) ? own : other)->features[i];
    return mixed;
}

/* A place is as attractive in every decision, so its stand-in is another place's attraction. */
static void shuffle_attractions(ChoiceOption *options, size_t count, Random *random)
{
    const unsigned rest = COALITIONS - 1 - (1U << INPUT_ATTRACTION);
    for (size_t i = 1; i < count; i++) {
        ChoiceOption *other = &options[random_below(random, (uint32_t)i + 1)];
        ChoiceOption swapped = mix_options(other, &options[i], rest);
        options[i] = mix_options(&options[i], other, rest);
        *other = swapped;
    }
}

static void draw_background(const Explainer *explainer, const Indices *places, Random *random,
                            Inputs *other)
{
    const Moment *moment =
        &explainer->moments.items[random_below(random, (uint32_t)explainer->moments.count)];
    other->decision = chooser_decision(explainer->chooser, &explainer->chooser->choice->lifts,
                                       &moment->journey, places, &other->options);
    size_t gates = other->decision.gate_count;
    shuffle_attractions(other->options.items, gates, random);
    shuffle_attractions(other->options.items + gates, places->count - gates, random);
}

static void ask_coalitions(const Inputs *own, const Inputs *other, ChoiceBatch *batch)
{
    g_autofree ChoiceOption *options = g_new(ChoiceOption, own->options.count);
    choice_batch_reset(batch);
    for (unsigned coalition = 0; coalition < COALITIONS; coalition++) {
        Decision decision = own->decision;
        decision.situation =
            mix_situations(&own->decision.situation, &other->decision.situation, coalition);
        for (size_t i = 0; i < own->options.count; i++)
            options[i] = mix_options(&own->options.items[i], &other->options.items[i], coalition);
        choice_batch_add(batch, decision, options);
    }
}

/* `odds` is [coalition][option]. */
static float shapley_value(const float *odds, size_t options, size_t option, InputGroup group)
{
    static const float ways_to_pick[INPUT_GROUPS] = {1, 6, 15, 20, 15, 6, 1};
    _Static_assert(INPUT_GROUPS == 7, "the row of Pascal's triangle is that for the other groups");
    float value = 0;
    for (unsigned without = 0; without < COALITIONS; without++)
        if (!has(without, group))
            value += (odds[(without | 1U << group) * options + option] -
                      odds[without * options + option]) /
                     (INPUT_GROUPS * ways_to_pick[__builtin_popcount(without)]);
    return value;
}

static Explanation summarise(const Explainer *explainer, const Inputs *own, size_t chosen,
                             const float *odds)
{
    size_t count = own->options.count;
    const ChoiceSituation *situation = &own->decision.situation;
    const float *features = own->options.items[chosen].features;
    Explanation explanation = {.odds = odds[(COALITIONS - 1) * count + chosen],
                               .base = odds[chosen],
                               .level = {explainer->chooser->places[situation->place].popularity,
                                         features[OPTION_TRAVEL], features[OPTION_POPULARITY],
                                         features[OPTION_VOLUME], (float)situation->seen_count,
                                         (float)situation->hour,
                                         situation->features[SITUATION_ELAPSED]}};
    for (InputGroup group = 0; group < INPUT_GROUPS; group++) {
        explanation.chosen[group] = shapley_value(odds, count, chosen, group);
        for (size_t option = 0; option < count; option++)
            explanation.moved[group] += fabsf(shapley_value(odds, count, option, group)) / 2;
    }
    return explanation;
}

static void explain_moment(void *context, size_t index)
{
    const Explainer *explainer = context;
    const Chooser *chooser = explainer->chooser;
    const Moment *moment = &explainer->moments.items[index];
    Random random = random_stream(explainer->seed, index + 1);
    Indices places = {0};
    Inputs own = {0}, other = {0};
    chooser_reachable(chooser, moment->journey.stop.place, &places);
    own.decision =
        chooser_decision(chooser, &chooser->choice->lifts, &moment->journey, &places, &own.options);

    g_auto(Questions) questions = {0};
    g_autofree float *odds = g_new0(float, COALITIONS *places.count);
    for (size_t background = 0; background < BACKGROUNDS; background++) {
        draw_background(explainer, &places, &random, &other);
        ask_coalitions(&own, &other, &questions.batch);
        chooser_answer(chooser, &questions);
        for (size_t i = 0; i < questions.odds.count; i++)
            odds[i] += questions.odds.items[i] / BACKGROUNDS;
    }
    for (size_t i = 0; i < places.count; i++)
        if (places.items[i] == moment->chosen)
            explainer->explanations[index] = summarise(explainer, &own, i, odds);
    ARRAY_CLEAR(&places);
    ARRAY_CLEAR(&own.options);
    ARRAY_CLEAR(&other.options);
}

static void sample_moments(Explainer *explainer, const Visits *visits, size_t most)
{
    Random random = random_stream(explainer->seed, 0);
    uint32_t met = 0;
    ARRAY_EACH (visit, &visits->list) {
        const VisitStop *stops = visit_stops(visits, visit);
        Moment moment = {0};
        for (size_t i = 0; i + 1 < visit->stop_count; i++) {
            journey_add(&moment.journey, explainer->chooser->site, stops[i]);
            moment.chosen = stops[i + 1].place;
            if (!chooser_allows(explainer->chooser, stops[i].place, moment.chosen))
                continue;
            uint32_t slot = random_below(&random, ++met);
            if (explainer->moments.count < most)
                ARRAY_PUSH(&explainer->moments, moment);
            else if (slot < most)
                explainer->moments.items[slot] = moment;
        }
    }
}

Explanations explain_choices(const Chooser *chooser, const Visits *visits, size_t most,
                             uint64_t seed, Pool *pool)
{
    Explainer explainer = {.chooser = chooser, .seed = seed};
    sample_moments(&explainer, visits, most);
    size_t count = explainer.moments.count;
    explainer.explanations = g_new0(Explanation, count);
    pool_run(pool, count, explain_moment, &explainer);
    ARRAY_CLEAR(&explainer.moments);
    return (Explanations){explainer.explanations, count, count};
}
