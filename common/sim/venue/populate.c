/* Gives a twin that has just started the crowd that an earlier one had. */
#include <math.h>

#include "base/stats.h"
#include "sim/venue/reconcile.h"
#include "sim/venue/venue.h"

static double share_at(const Crowd *crowd, size_t place)
{
    return (crowd->people[place] + 1) / (double)(crowd->agents.count + crowd->place_count);
}

/* Each member keeps its own leaning towards some places, as a factor on the numbers given. */
static void share_out(const Venue *venue, size_t member, const double *people, const double *usual,
                      double total, int32_t *wanted)
{
    Crowd *crowd = &venue->crowds[member];
    size_t places = crowd->place_count;
    g_autofree double *weights = g_new0(double, places);
    double sum = 0;
    for (size_t place = 0; place < places; place++)
        sum += weights[place] = people[place] * share_at(crowd, place) / usual[place];
    for (size_t place = 0; place < places; place++)
        wanted[place] =
            sum > 0 ? (int32_t)random_round(&crowd->random, total * weights[place] / sum) : 0;
}

void venue_populate(Sim *sim, const double *people, double total_spread)
{
    Venue *venue = (Venue *)sim;
    size_t places = sim->site->places.count;
    g_autofree double *usual = g_new0(double, places);
    double total = 0;
    for (size_t place = 0; place < places; place++) {
        total += people[place];
        for (size_t member = 0; member < sim->members; member++)
            usual[place] += share_at(&venue->crowds[member], place) / (double)sim->members;
    }
    g_autofree float *totals = g_new(float, sim->members);
    venue_people_in(venue, NULL, totals);
    Moments guessed = stats_moments(totals, sim->members);
    double narrowing = guessed.variance > 0 ? total_spread / sqrt(guessed.variance) : 0;

    float dwell_factor = 1;
    Conditions shared = venue_shared_conditions(venue, sim->time_s, sim->time_s, &dwell_factor);
    g_autofree float *scratch = g_new(float, 2 * places);
    g_autofree int32_t *wanted = g_new(int32_t, places);
    for (size_t member = 0; member < sim->members; member++) {
        double own_total = total + narrowing * (totals[member] - guessed.mean);
        share_out(venue, member, people, usual, CLAMP(own_total, 0, (double)shared.most_agents),
                  wanted);
        Conditions conditions = venue_conditions(venue, &shared, member, scratch);
        reconcile(&venue->crowds[member], &conditions, NULL, 0, wanted);
    }
}
