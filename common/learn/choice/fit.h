/* Learns a choice model from visits. The result does not depend on the number of threads. */
#pragma once

#include "learn/history.h"
#include "learn/model.h"

/*
 * Adds the "choice" section: the kind that `options` names, or else the one that does best on
 * held-out visitors. With too few visits to learn from, it adds nothing, which is a failure only
 * if `options` asks for a kind or for a time budget.
 */
bool choice_fit(const Site *site, const Visits *visits, const FitOptions *options, Model *model,
                Error *error);
