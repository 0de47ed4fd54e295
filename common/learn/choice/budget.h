/*
 * The other way for a visit to end: each visitor has a budget of time, and leaves at the first
 * decision at which it would be spent by the time that they reached a gate.
 */
#pragma once

#include "base/array.h"
#include "base/json.h"

enum { BUDGET_BINS = 64 };

/* What one visit shows: its budget was above `least_s`, and at most `most_s` (INFINITY if open). */
typedef struct {
    double least_s, most_s;
} BudgetBounds;

typedef struct {
    double bin_s;
    float shares[BUDGET_BINS]; /* of visitors, by their budget */
} Budget;

Budget budget_fit(const BudgetBounds *visits, size_t count);

/* The chance that a budget which lasted until `before_s` has run out by `now_s`; never 0 or 1. */
float budget_leave_chance(const Budget *budget, double before_s, double now_s);

void budget_write(const Budget *budget, cJSON *object);
bool budget_read(Budget *budget, const cJSON *object, Error *error);
