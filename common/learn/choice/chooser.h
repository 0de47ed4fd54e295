/*
 * A choice model applied to a site as it is now: it turns a visit so far into the features of the
 * next decision. Changed routes and attractions change those features, never the weights.
 */
#pragma once

#include "feed/visits.h"
#include "learn/choice/choice.h"
#include "site/routes.h"

/* What a visitor has done so far. A zeroed one has not begun. */
typedef struct {
    uint32_t entrance, previous; /* places; `previous` is SITE_NONE at the first stop */
    VisitStop stop, stop_before; /* the newest two */
    double entered_s;
    uint32_t stops, repeats;       /* not counting the first */
    uint32_t seen[JOURNEY_MEMORY]; /* distinct places other than gates, newest first */
    uint32_t seen_count;
    bool begun;
} Journey;

/* Takes in the next stop, up to the moment of leaving it. */
void journey_add(Journey *journey, const Site *site, VisitStop stop);

typedef struct {
    uint32_t profile; /* may be SITE_NONE */
    float popularity; /* the log of its share of stops, against the mean */
    float shift;      /* see ChoiceOption; -INFINITY where nobody goes */
    float way_out_s;  /* to the nearest gate; 0 if there is none to reach */
} ChooserPlace;

/* What it is made from must outlive it. Any thread may read it. */
typedef struct {
    const Choice *choice;
    const Site *site;
    const Routes *routes;
    ChooserPlace *places;
    Indices candidates; /* the places that anyone goes to, gates first */
    Graph graph;
} Chooser;

/* `appeal` is NULL, or scales each place's attraction, where 0 closes it. */
Chooser *chooser_create(const Choice *choice, const Site *site, const Routes *routes,
                        const double *appeal);
void chooser_free(Chooser *chooser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chooser, chooser_free)

/* The time that a budget must cover if the visitor leaves after this stop. */
double chooser_spent_s(const Chooser *chooser, const Journey *journey, const VisitStop *stop);

/* Whether the model gives that move any chance. */
bool chooser_allows(const Chooser *chooser, uint32_t from, uint32_t to);

/* Replaces `places` with the candidates that can be reached from `from`, gates first. */
void chooser_reachable(const Chooser *chooser, uint32_t from, Indices *places);

typedef ARRAY(ChoiceOption) ChoiceOptions;

/* The decision that follows the journey, and its options: those of `places`, in their order. */
Decision chooser_decision(const Chooser *chooser, const Lifts *lifts, const Journey *journey,
                          const Indices *places, ChoiceOptions *options);

/* Asks the model about many journeys at once, which is quicker than singly. Zeroed, it is empty. */
typedef struct {
    ChoiceBatch batch;
    Floats odds; /* by option, after chooser_answer */
    /* Private. */
    Indices places;
    ChoiceOptions options;
    Tape tape;
} Questions;

void chooser_ask(const Chooser *chooser, const Journey *journey, Questions *questions);
void chooser_answer(const Chooser *chooser, Questions *questions);

/* The place of an option in the batch. */
static inline uint32_t questions_place(const Questions *questions, size_t option)
{
    return questions->batch.nodes.items[option].source;
}

void questions_clear(Questions *questions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Questions, questions_clear)
