/* Summaries of samples. */
#pragma once

#include <stddef.h>

typedef struct {
    double mean, variance; /* the variance divides by count - 1, and is 0 for a single value */
} Moments;

Moments stats_moments(const float *values, size_t count);

/* For ARRAY_SORT: ascending. */
int stats_compare_doubles(const void *a, const void *b);

/* Ascending. The values must not be NaN. */
void stats_sort(float *values, size_t count);

/* The value below which `share` of the population lies. `count` is at least 1. */
double stats_quantile(const float *sorted, size_t count, double share);

/* Sorts `values`. NaN if there are none. */
double stats_median(float *values, size_t count);
