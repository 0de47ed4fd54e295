#include "filter/filter.h"

#include <string.h>

#include "filter/kalman.h"
#include "filter/particle.h"
#include "filter/unscented.h"

/* Members' streams are keyed by their number, so the filter's is well apart from those. */
#define FILTER_STREAM UINT64_MAX

struct Filter {
    void (*update)(Filter *filter, Blocks *blocks);
    Random random;
    Kalman kalman;
};

static void update_particles(Filter *filter, Blocks *blocks)
{
    g_autofree float *unused_shares = g_new(float, blocks->readings.count);
    particle_resample(blocks, &filter->random, unused_shares);
    kalman_update(&filter->kalman, blocks, unused_shares);
}

static void update_sigma_points(Filter *filter, Blocks *blocks)
{
    kalman_update(&filter->kalman, blocks, NULL);
    unscented_redraw(blocks);
}

static void update_ensemble(Filter *filter, Blocks *blocks)
{
    kalman_update(&filter->kalman, blocks, NULL);
}

static const struct {
    const char *name;
    void (*update)(Filter *filter, Blocks *blocks);
} methods[] = {
    {"particle", update_particles},
    {"ukf", update_sigma_points},
    {"enkf", update_ensemble},
    {"none", NULL},
};

Filter *filter_create(const char *name, uint64_t seed, Error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (strcmp(name, methods[i].name) == 0) {
            Filter filter = {methods[i].update, random_stream(seed, FILTER_STREAM), {{0}}};
            return g_memdup2(&filter, sizeof filter);
        }
    error_set(error, "the filter \"%s\" is not one of particle, ukf, enkf and none", name);
    return NULL;
}

Filter *filter_copy(const Filter *filter)
{
    Filter *copy = g_memdup2(filter, sizeof *filter);
    copy->kalman = kalman_copy(&filter->kalman);
    return copy;
}

void filter_free(Filter *filter)
{
    if (filter)
        kalman_clear(&filter->kalman);
    g_free(filter);
}

bool filter_corrects(const Filter *filter)
{
    return filter->update != NULL;
}

void filter_update(Filter *filter, Blocks *blocks)
{
    if (filter->update && blocks->readings.count && blocks->members > 1)
        filter->update(filter, blocks);
}

void filter_transfer(Filter *filter, Archive *archive)
{
    ARCHIVE_VALUE(archive, filter->random);
    kalman_transfer(&filter->kalman, archive);
}
