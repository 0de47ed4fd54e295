/*
 * A trained model of where visitors go next, as the model file's "choice" section holds it. It
 * knows places by id alone; a Chooser applies it to a site as that is today. It never changes
 * once made, so any thread may read it.
 */
#pragma once

#include "learn/choice/budget.h"
#include "learn/choice/lifts.h"
#include "learn/choice/network.h"
#include "learn/model.h"

/* The most visited places get a profile; the others are scored by their features alone. */
enum { CHOICE_MAX_PROFILES = 200, CHOICE_MAX_NETWORKS = 4 };

typedef struct {
    char *id;
    double stops;      /* that the history had there */
    double attraction; /* as the site file gave it then */
} KnownPlace;

typedef struct {
    ARRAY(KnownPlace) places; /* most visited first, so that an index is also a profile */
    double travel_s, visit_s; /* the means of a move and of a visit, which scale the features */
    Lifts lifts;
    ARRAY(Network)
    networks;      /* of one kind, trained from different starts; their odds are averaged */
    bool budgeted; /* whether `budget` ends visits, in place of the network's exit class */
    Budget budget;
} Choice;

/* An empty one. */
Choice *choice_create(void);
void choice_free(Choice *choice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Choice, choice_free)

/* `model` may be NULL. */
bool choice_is_in(const Model *model);
Choice *choice_load(const Model *model, Error *error);
void choice_save(const Choice *choice, Model *model);

/* The site's attraction of a place, or the default. */
double choice_attraction(const Place *place);
