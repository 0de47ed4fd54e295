/* The particle filter study of Malleson and others (2020): error by agents and by particles. */
#include <math.h>
#include <stdio.h>

#include "tools/throng/studies/stationsim.h"

enum { USUAL_RUNS = 20, CROWDS = 6 };

static const size_t crowds[CROWDS] = {2, 10, 20, 30, 40, 400};

/* E as read from the paper's plot, whose lowest band, under 0.5, is given as 0.5. */
static const struct {
    size_t particles;
    double published[CROWDS];
} rows[] = {
    {1, {0.5, 2.3, 8.3, 12.8, 21.8, NAN}},
    {10, {0.5, 0.8, 3.8, 7.3, 13.3, NAN}},
    {100, {0.5, 0.8, 1.8, 8.8, 9.3, NAN}},
    {1000, {0.5, 0.8, 1.8, 5.8, 11.8, NAN}},
};

static bool run(const StudyOptions *options, Error *error)
{
    size_t runs = options->runs ? options->runs : USUAL_RUNS;
    JobProgress progress = {"particles", runs * CROWDS * G_N_ELEMENTS(rows), 0};
    puts("agents,particles,runs,e,published_e,raw_e,error_per_agent");
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++)
        for (size_t crowd = 0; crowd < CROWDS; crowd++) {
            Trial trial = {STATION_FOR_PARTICLES, crowds[crowd], 1, "particle",
                           rows[row].particles,   false};

            continue;
            double errors[ERROR_KINDS];
            if (!station_try(trial, runs, options, &progress, errors, error))
                return false;
            printf("%zu,%zu,%zu", trial.agents, trial.members, runs);
            station_print(errors[ERROR_NORM]);
            station_print(rows[row].published[crowd]);
            station_print(errors[ERROR_RAW_NORM]);
            station_print(errors[ERROR_MEAN]);
            putchar('\n');
        }
    return true;
}

const Study particles_study = {
    .name = "particles",
    .summary = "A particle filter on StationSim, agents by particles (Malleson et al. 2020)",
    .run = run,
};
