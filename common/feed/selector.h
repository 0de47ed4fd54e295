/*
 * Where something is in a message. A path is "a.b.c", or a list of steps, each a key, an index, or
 * an object that what is reached must match. Lists in the message are walked on the way. A path
 * starts at the record, or at the whole message if its first step is "$". A selector is a path,
 * {"first": [paths]} for the first that finds something, or {"all": [paths]}.
 */
#pragma once

#include "base/array.h"
#include "base/json.h"

typedef struct {
    char *key;            /* or NULL, for a pattern */
    int index;            /* the key as a number, or -1 */
    const cJSON *pattern; /* belongs to the selector's description */
} SelectorStep;

typedef struct {
    enum { FROM_RECORD, FROM_MESSAGE, FROM_TOPIC } origin;
    ARRAY(SelectorStep) steps;
} SelectorPath;

/* A zeroed one finds nothing. */
typedef struct {
    ARRAY(SelectorPath) paths;
    bool all;
} Selector;

typedef struct {
    const char *topic;
    const cJSON *message, *record;
} Scope;

typedef enum { FOUND_NOTHING, FOUND, FOUND_UNUSABLE } Found;

/* `description` may be NULL, and must outlive the selector. Clear it even after a failure. */
bool selector_read(Selector *selector, const cJSON *description, Error *error);
void selector_clear(Selector *selector);

typedef void SelectorVisit(const cJSON *item, void *context);

/* Visits everything that it finds, nulls aside, and says how many. */
size_t selector_each(const Selector *selector, Scope scope, SelectorVisit *visit, void *context);

/*
 * One value for each path, which may be wrapped in "value" or "@value". Under "all", numbers are
 * added up and texts are joined by "/". A number may come as text, and text as a number. Only
 * text can come from the topic: "$topic", or "$topic.2" for one of its levels, from 0.
 */
Found selector_number(const Selector *selector, Scope scope, double *number);
Found selector_text(const Selector *selector, Scope scope, GString *text);
