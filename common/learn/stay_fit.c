#include "learn/stay_fit.h"

#include <math.h>

#define LONGEST_STAY_S (24.0 * HOUR_S)
#define MEAN_STEP 1.08

/* The best stay must beat exits at a steady rate by this much log likelihood. */
#define LEAST_EVIDENCE 20.0

enum { MOST_LAGS = 400, LAGS_PER_MEAN = 24, MOST_TICKS_TRIED = 20000 };

static const double spreads[] = {0.25, 0.45, 0.7, 1.0, 1.3};

/* The share of a tick's entrants who leave `lag` ticks later, taking them to come mid-tick. */
static size_t find_kernel(Stay stay, double tick_s, float *kernel)
{
    double below = 0;
    size_t lag = 0;
    for (; lag < MOST_LAGS && below < 0.995; lag++) {
        double score =
            log(((double)lag + 0.5) * tick_s / stay.mean_s) / stay.spread + stay.spread / 2;
        double share = erfc(-score / M_SQRT2) / 2;
        kernel[lag] = (float)(share - below);
        below = share;
    }
    return lag;
}

/* Poisson log likelihood of the exits, against that of a steady rate. */
static double evidence_for(Stay stay, Grid grid, const float *entries, const float *exits)
{
    /* Long stays are worked out on a coarser grid, which is then read at the fine one. */
    size_t merged = (size_t)fmax(stay.mean_s / grid.tick_s / LAGS_PER_MEAN, 1);
    size_t coarse_ticks = grid.ticks / merged + 1;
    g_autofree float *coarse = g_new0(float, 2 * coarse_ticks + MOST_LAGS);
    float *expected = coarse + coarse_ticks;
    for (size_t tick = 0; tick < grid.ticks; tick++)
        coarse[tick / merged] += isnan(entries[tick]) ? 0 : entries[tick];
    float kernel[MOST_LAGS];
    size_t lags = find_kernel(stay, (double)merged * grid.tick_s, kernel);
    for (size_t tick = 0; tick < coarse_ticks; tick++)
        for (size_t lag = 0; lag < lags && coarse[tick] > 0; lag++)
            expected[tick + lag] += coarse[tick] * kernel[lag];

    /* A few exits have no entry on record, such as those of people there before it began. */
    double floor = 0.02 * grid_sum_where(grid, entries, NULL) / (double)coarse_ticks;
    double seen = 0, predicted = 0, fit = 0, known = 0;
    for (size_t tick = 0; tick < grid.ticks; tick++)
        if (!isnan(exits[tick]) && !isnan(entries[tick])) {
            double mean = expected[tick / merged] + floor;
            fit += exits[tick] > 0 ? exits[tick] * log(mean) : 0;
            seen += exits[tick];
            predicted += mean;
            known++;
        }
    return fit - seen * log(predicted / known);
}

bool stay_fit(Grid grid, const float *entries, const float *exits, Stay *stay)
{
    size_t skipped = grid.ticks > MOST_TICKS_TRIED ? grid.ticks - MOST_TICKS_TRIED : 0;
    grid.ticks -= skipped;
    double most = LEAST_EVIDENCE;
    double longest_s = fmin(LONGEST_STAY_S, (double)grid.ticks * grid.tick_s / 4);
    for (int step = 0; grid.tick_s / 8 * pow(MEAN_STEP, step) < longest_s; step++)
        for (size_t i = 0; i < G_N_ELEMENTS(spreads); i++) {
            Stay tried = {grid.tick_s / 8 * pow(MEAN_STEP, step), spreads[i]};
            double evidence = evidence_for(tried, grid, entries + skipped, exits + skipped);
            if (evidence > most) {
                most = evidence;
                *stay = tried;
            }
        }
    return most > LEAST_EVIDENCE;
}
