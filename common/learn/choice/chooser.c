#include "learn/choice/chooser.h"

#include <math.h>
#include <string.h>

#define PRIOR_STOPS 0.5    /* what a place of average attraction has before any history */
#define LONGEST_VISITS 8.0 /* features stop growing at this many mean visits */
#define LONGEST_MOVES 20.0 /* and at this many mean moves */

enum { NEIGHBOURS = 6 };

static void remember_place(Journey *journey, uint32_t place)
{
    size_t older = 0;
    while (older < journey->seen_count && journey->seen[older] != place)
        older++;
    if (older < journey->seen_count)
        journey->repeats++;
    else if (journey->seen_count < JOURNEY_MEMORY)
        journey->seen_count++;
    memmove(journey->seen + 1, journey->seen, MIN(older, JOURNEY_MEMORY - 1) * sizeof place);
    journey->seen[0] = place;
}

void journey_add(Journey *journey, const Site *site, VisitStop stop)
{
    if (journey->begun) {
        journey->previous = journey->stop.place;
        journey->stops++;
    } else {
        *journey = (Journey){.entrance = stop.place,
                             .previous = SITE_NONE,
                             .stop = {stop.place, stop.arrive_s, stop.arrive_s},
                             .entered_s = stop.arrive_s,
                             .begun = true};
    }
    journey->stop_before = journey->stop;
    journey->stop = stop;
    if (!site->places.items[stop.place].gate)
        remember_place(journey, stop.place);
}

/* What the history says of gates, or of other places, in general, and so of one that it never saw.
 */
typedef struct {
    double mean_stops, mean_attraction;
} Usual;

static Usual find_usual(const Choice *choice, const Site *site, bool gates)
{
    double count = 0, stops = 0, attraction = 0;
    ARRAY_EACH (known, &choice->places) {
        uint32_t place = site_find_place(site, known->id);
        bool gate = place != SITE_NONE && site->places.items[place].gate;
        if (gate != gates || (!gate && !known->attraction))
            continue;
        count++;
        stops += known->stops;
        attraction += known->attraction;
    }
    return count ? (Usual){stops / count + PRIOR_STOPS, attraction / count} : (Usual){1, 1};
}

/* A new place starts as an average one, and its attraction shifts it from there. */
static ChooserPlace describe_new_place(const Place *place, Usual usual)
{
    double ratio = place->gate ? 1 : choice_attraction(place) / usual.mean_attraction;
    return (ChooserPlace){.profile = SITE_NONE, .shift = (float)log(ratio)};
}

static ChooserPlace describe_known_place(const Choice *choice, const KnownPlace *known,
                                         const Place *place, Usual usual)
{
    size_t index = (size_t)(known - choice->places.items);
    double prior = PRIOR_STOPS * (place->gate ? 1 : known->attraction / usual.mean_attraction);
    double ratio = known->attraction ? choice_attraction(place) / known->attraction : 1;
    return (ChooserPlace){.profile =
                              index < choice->lifts.profile_count ? (uint32_t)index : SITE_NONE,
                          .popularity = (float)log((known->stops + prior) / usual.mean_stops),
                          .shift = (float)log(ratio)};
}

static void describe_places(Chooser *chooser, const double *appeal)
{
    const Site *site = chooser->site;
    const Usual usual[] = {find_usual(chooser->choice, site, false),
                           find_usual(chooser->choice, site, true)};
    for (size_t i = 0; i < site->places.count; i++)
        chooser->places[i] =
            describe_new_place(&site->places.items[i], usual[site->places.items[i].gate]);
    ARRAY_EACH (known, &chooser->choice->places) {
        uint32_t i = site_find_place(site, known->id);
        if (i != SITE_NONE && (known->stops || known->attraction))
            chooser->places[i] = describe_known_place(
                chooser->choice, known, &site->places.items[i], usual[site->places.items[i].gate]);
    }
    for (size_t i = 0; appeal && i < site->places.count; i++)
        chooser->places[i].shift += (float)log(appeal[i]);
}

static void list_candidates(Chooser *chooser, bool gates)
{
    for (uint32_t i = 0; i < chooser->site->places.count; i++)
        if (chooser->site->places.items[i].gate == gates && isfinite(chooser->places[i].shift))
            ARRAY_PUSH(&chooser->candidates, i);
}

/* Called while the candidates are the gates. */
static void find_ways_out(Chooser *chooser)
{
    for (size_t i = 0; i < chooser->site->places.count; i++) {
        float least_s = INFINITY;
        ARRAY_EACH (gate, &chooser->candidates)
            least_s = MIN(least_s, routes_travel_s(chooser->routes, i, *gate));
        chooser->places[i].way_out_s = isfinite(least_s) ? least_s : 0;
    }
}

/* In mean moves. */
static float scaled_travel(const Chooser *chooser, float travel_s)
{
    return (float)MIN(travel_s / chooser->choice->travel_s, LONGEST_MOVES);
}

static float log_travel(const Chooser *chooser, float travel_s)
{
    return logf(scaled_travel(chooser, travel_s) + 0.1F);
}

static void join_neighbours(Chooser *chooser, uint32_t node)
{
    Pick nearest[NEIGHBOURS] = {0};
    ARRAY_EACH (other, &chooser->candidates) {
        float travel = scaled_travel(chooser, routes_travel_s(chooser->routes, node, *other));
        Pick pick = {node, *other, *other == node ? 0 : 1 / (0.1F + travel)};
        for (size_t i = NEIGHBOURS; i > 0 && pick.weight > nearest[i - 1].weight; i--) {
            if (i < NEIGHBOURS)
                nearest[i] = nearest[i - 1];
            nearest[i - 1] = pick;
        }
    }
    float total = 0;
    for (size_t i = 0; i < NEIGHBOURS; i++)
        total += nearest[i].weight;
    for (size_t i = 0; i < NEIGHBOURS && nearest[i].weight > 0; i++)
        ARRAY_PUSH(&chooser->graph.neighbours,
                   (Pick){node, nearest[i].source, nearest[i].weight / total});
}

static void build_graph(Chooser *chooser)
{
    Graph *graph = &chooser->graph;
    graph->node_count = chooser->site->places.count;
    ARRAY_RESERVE(&graph->features, graph->node_count * NODE_FEATURES);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        const ChooserPlace *place = &chooser->places[node];
        float *features = graph->features.items + (size_t)node * NODE_FEATURES;
        features[NODE_CONSTANT] = 1;
        features[NODE_GATE] = chooser->site->places.items[node].gate;
        features[NODE_POPULARITY] = place->popularity;
        if (place->profile != SITE_NONE)
            ARRAY_PUSH(&graph->profiles, (Pick){node, place->profile, 1});
        join_neighbours(chooser, node);
    }
}

Chooser *chooser_create(const Choice *choice, const Site *site, const Routes *routes,
                        const double *appeal)
{
    Chooser *chooser = g_new(Chooser, 1);
    *chooser = (Chooser){.choice = choice,
                         .site = site,
                         .routes = routes,
                         .places = g_new0(ChooserPlace, site->places.count)};
    describe_places(chooser, appeal);
    list_candidates(chooser, true);
    find_ways_out(chooser);
    list_candidates(chooser, false);
    build_graph(chooser);
    return chooser;
}

void chooser_free(Chooser *chooser)
{
    if (!chooser)
        return;
    g_free(chooser->places);
    ARRAY_CLEAR(&chooser->candidates);
    ARRAY_CLEAR(&chooser->graph.features);
    ARRAY_CLEAR(&chooser->graph.profiles);
    ARRAY_CLEAR(&chooser->graph.neighbours);
    g_free(chooser);
}

bool chooser_allows(const Chooser *chooser, uint32_t from, uint32_t to)
{
    return isfinite(chooser->places[to].shift) &&
           isfinite(routes_travel_s(chooser->routes, from, to));
}

void chooser_reachable(const Chooser *chooser, uint32_t from, Indices *places)
{
    places->count = 0;
    ARRAY_EACH (place, &chooser->candidates)
        if (chooser_allows(chooser, from, *place))
            ARRAY_PUSH(places, *place);
}

double chooser_spent_s(const Chooser *chooser, const Journey *journey, const VisitStop *stop)
{
    return stop->leave_s - journey->entered_s + chooser->places[stop->place].way_out_s;
}

static void describe_times(const Chooser *chooser, const Journey *journey,
                           ChoiceSituation *situation)
{
    const VisitStop *stop = &journey->stop;
    double visit_s = chooser->choice->visit_s;
    double elapsed = CLAMP((stop->leave_s - journey->entered_s) / visit_s, 0, LONGEST_VISITS);
    double dwell = CLAMP((stop->leave_s - stop->arrive_s) / visit_s, 0, elapsed);
    double since_choice =
        CLAMP((stop->leave_s - journey->stop_before.leave_s) / visit_s, 0, elapsed);
    double dwell_before =
        CLAMP((journey->stop_before.leave_s - journey->stop_before.arrive_s) / visit_s, 0, elapsed);
    double clock_s = time_to_local(chooser->site->calendar.zone, stop->leave_s).second_s;
    double angle = 2 * G_PI * clock_s / DAY_S;
    float *features = situation->features;
    features[SITUATION_ELAPSED] = (float)elapsed - 0.5F;
    features[SITUATION_LOG_ELAPSED] = (float)log(2 * elapsed + 0.1);
    features[SITUATION_DWELL] = (float)(4 * dwell - 0.5);
    features[SITUATION_LOG_DWELL] = (float)log(10 * dwell + 0.02) / 2;
    features[SITUATION_LOG_SINCE_CHOICE] = (float)log(6 * since_choice + 0.1);
    features[SITUATION_LOG_DWELL_BEFORE] = (float)log(10 * dwell_before + 0.02) / 2;
    features[SITUATION_DAY_SINE] = (float)sin(angle);
    features[SITUATION_DAY_COSINE] = (float)cos(angle);
    features[SITUATION_HALF_DAY_SINE] = (float)sin(2 * angle);
    features[SITUATION_HALF_DAY_COSINE] = (float)cos(2 * angle);
    situation->hour = (uint32_t)(clock_s / HOUR_S) % DAY_HOURS;
}

static ChoiceSituation describe_situation(const Chooser *chooser, const Journey *journey)
{
    const ChooserPlace *here = &chooser->places[journey->stop.place];
    ChoiceSituation situation = {.place = journey->stop.place,
                                 .here = here->profile,
                                 .previous = journey->previous == SITE_NONE
                                                 ? SITE_NONE
                                                 : chooser->places[journey->previous].profile,
                                 .leave_chance = NAN};
    for (size_t i = 0; i < journey->seen_count; i++)
        if (chooser->places[journey->seen[i]].profile != SITE_NONE)
            situation.seen[situation.seen_count++] = chooser->places[journey->seen[i]].profile;

    float *features = situation.features;
    features[SITUATION_CONSTANT] = 1;
    features[SITUATION_AT_GATE] = chooser->site->places.items[situation.place].gate;
    features[SITUATION_WAY_OUT] = log_travel(chooser, here->way_out_s);
    features[SITUATION_ONE_STOP] = (float)(journey->stops == 1);
    features[SITUATION_TWO_STOPS] = (float)(journey->stops == 2);
    features[SITUATION_LOG_STOPS] = logf((float)journey->stops + 1) - 1;
    features[SITUATION_REPEATS] = (float)journey->repeats / ((float)journey->stops + 1);
    describe_times(chooser, journey, &situation);
    return situation;
}

static void describe_travel(const Chooser *chooser, const Journey *journey, ChoiceOption *option)
{
    const Routes *routes = chooser->routes;
    float travel_s = routes_travel_s(routes, journey->stop.place, option->place);
    float from_seen_s = travel_s;
    for (size_t i = 0; i < journey->seen_count; i++) {
        from_seen_s = MIN(from_seen_s, routes_travel_s(routes, journey->seen[i], option->place));
        option->features[OPTION_SEEN] += (float)(journey->seen[i] == option->place);
    }
    float from_previous_s = journey->previous == SITE_NONE
                                ? travel_s
                                : routes_travel_s(routes, journey->previous, option->place);
    /* The further times are relative, so that the effect of distance stays in the first two. */
    float direct = log_travel(chooser, travel_s);
    option->features[OPTION_TRAVEL] = scaled_travel(chooser, travel_s) - 1;
    option->features[OPTION_LOG_TRAVEL] = direct;
    option->features[OPTION_FROM_PREVIOUS] = log_travel(chooser, from_previous_s) - direct;
    option->features[OPTION_FROM_SEEN] = log_travel(chooser, from_seen_s) - direct;
}

static void describe_lifts(const Lifts *lifts, const ChoiceSituation *situation,
                           ChoiceOption *option)
{
    float *features = option->features;
    uint32_t profile = option->profile;
    features[OPTION_VOLUME] = lifts_get(lifts, CUE_HERE, situation->here, profile);
    features[OPTION_VOLUME_BACK] = lifts_get(lifts, CUE_HERE, profile, situation->here);
    features[OPTION_AFTER_PREVIOUS] = lifts_get(lifts, CUE_PREVIOUS, situation->previous, profile);
    features[OPTION_AT_HOUR] = lifts_get(lifts, CUE_HOUR, situation->hour, profile);
    float weight = 1 / sqrtf((float)MAX(situation->seen_count, 1));
    for (size_t i = 0; i < situation->seen_count; i++) {
        uint32_t seen = situation->seen[i];
        features[OPTION_AFTER_SEEN] += weight * lifts_get(lifts, CUE_SEEN, seen, profile);
        features[OPTION_BEFORE_SEEN] += weight * lifts_get(lifts, CUE_SEEN, profile, seen);
    }
}

static ChoiceOption describe_option(const Chooser *chooser, const Journey *journey, uint32_t index)
{
    const ChooserPlace *place = &chooser->places[index];
    ChoiceOption option = {.place = index, .profile = place->profile, .shift = place->shift};
    option.features[OPTION_CONSTANT] = 1;
    option.features[OPTION_POPULARITY] = place->popularity;
    option.features[OPTION_IS_HERE] = (float)(index == journey->stop.place);
    option.features[OPTION_IS_ENTRANCE] = (float)(index == journey->entrance);
    describe_travel(chooser, journey, &option);
    return option;
}

static float budget_chance(const Chooser *chooser, const Journey *journey)
{
    double before_s = journey->stops ? chooser_spent_s(chooser, journey, &journey->stop_before) : 0;
    return budget_leave_chance(&chooser->choice->budget, before_s,
                               chooser_spent_s(chooser, journey, &journey->stop));
}

Decision chooser_decision(const Chooser *chooser, const Lifts *lifts, const Journey *journey,
                          const Indices *places, ChoiceOptions *options)
{
    Decision decision = {.situation = describe_situation(chooser, journey),
                         .option_count = (uint32_t)places->count,
                         .chosen = SITE_NONE};
    if (chooser->choice->budgeted)
        decision.situation.leave_chance = budget_chance(chooser, journey);
    options->count = 0;
    ARRAY_EACH (place, places) {
        ARRAY_PUSH(options, describe_option(chooser, journey, *place));
        describe_lifts(lifts, &decision.situation, &ARRAY_LAST(options));
        decision.gate_count += chooser->site->places.items[*place].gate;
    }
    return decision;
}

void chooser_ask(const Chooser *chooser, const Journey *journey, Questions *questions)
{
    chooser_reachable(chooser, journey->stop.place, &questions->places);
    Decision decision = chooser_decision(chooser, &chooser->choice->lifts, journey,
                                         &questions->places, &questions->options);
    choice_batch_add(&questions->batch, decision, questions->options.items);
}

void chooser_answer(const Chooser *chooser, Questions *questions)
{
    size_t count = questions->odds.count = questions->batch.shifts.count;
    if (count == 0)
        return;
    memset(ARRAY_RESERVE(&questions->odds, count), 0, count * sizeof(float));
    float weight = 1 / (float)chooser->choice->networks.count;
    ARRAY_EACH (network, &chooser->choice->networks)
        network_odds(network, &chooser->graph, &questions->batch, &questions->tape, weight,
                     questions->odds.items);
}

void questions_clear(Questions *questions)
{
    choice_batch_clear(&questions->batch);
    ARRAY_CLEAR(&questions->odds);
    ARRAY_CLEAR(&questions->places);
    ARRAY_CLEAR(&questions->options);
    tape_clear(&questions->tape);
}
