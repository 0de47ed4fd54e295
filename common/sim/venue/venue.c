/* A venue's life: making, copying, saving and freeing it. */
#include "sim/venue/venue.h"

#include <math.h>

#include "sim/venue/follow.h"

enum { DEFAULT_MEMBERS = 256 };

#define PARAMETER_STREAM (UINT64_MAX - 2)

static size_t parameter_bytes(const Venue *venue)
{
    return venue->layout->parameters.count * venue->sim.members * sizeof(float);
}

static size_t fraction_bytes(const Venue *venue)
{
    return venue->sim.site->places.count * venue->sim.members * sizeof(float);
}

static void venue_free(Sim *sim)
{
    Venue *venue = (Venue *)sim;
    for (size_t member = 0; venue->crowds && member < sim->members; member++)
        crowd_clear(&venue->crowds[member]);
    g_clear_pointer(&venue->ways, ways_unref);
    g_clear_pointer(&venue->usual_ways, ways_unref);
    g_clear_pointer(&venue->agenda, agenda_unref);
    g_clear_pointer(&venue->layout, layout_unref);
    demand_clear(&venue->demand);
    tally_free(venue->tally);
    g_free(venue->crowds);
    g_free(venue->parameters);
    g_free(venue->usual);
    g_free(venue->fractions);
    g_free(venue->windows);
    g_free(venue->departure_sums_s);
    ARRAY_CLEAR(&venue->counted_zones);
    g_free(venue);
}

static bool check_site(const Site *site, const Demand *demand, Error *error)
{
    ARRAY_EACH (zone, &site->zones)
        if (zone->places.count == 0)
            return error_set(error, "zone \"%s\" needs \"places\": a venue's people are at places",
                             zone->id);
    return demand->gates.count || error_set(error, "a venue needs a place with \"gate\": true");
}

static bool read_plans(Venue *venue, const Model *model, Error *error)
{
    const Site *site = venue->sim.site;
    if (!demand_read(&venue->demand, site, model, error) ||
        !check_site(site, &venue->demand, error))
        return false;
    venue->ways = ways_create(site, model, error);
    venue->usual_ways = venue->ways ? ways_ref(venue->ways) : NULL;
    venue->layout =
        venue->ways ? layout_create(site, model, venue->ways, &venue->demand, error) : NULL;
    return venue->layout != NULL;
}

static Sim *venue_create(Sim base, const Model *model, Error *error)
{
    Venue *venue = g_new0(Venue, 1);
    venue->sim = base;
    if (!read_plans(venue, model, error)) {
        venue_free(&venue->sim);
        return NULL;
    }
    venue->random = random_stream(base.seed, PARAMETER_STREAM);
    venue->crowds = g_new(Crowd, base.members);
    for (size_t member = 0; member < base.members; member++)
        crowd_init(&venue->crowds[member], venue->ways, random_stream(base.seed, member));
    venue->parameters = g_malloc0(parameter_bytes(venue));
    venue->usual = g_new0(float, venue->layout->parameters.count);
    venue->fractions = g_malloc0(fraction_bytes(venue));
    venue->tally = tally_create(base.site, base.members);
    venue->windows = g_new0(Window, base.site->sensors.count);
    venue->departure_sums_s = g_new0(float, venue->demand.gates.count);
    return &venue->sim;
}

typedef struct {
    Crowd *to;
    const Crowd *from;
} CrowdCopy;

static void copy_crowd(void *context, size_t member)
{
    const CrowdCopy *copy = context;
    crowd_copy(&copy->to[member], &copy->from[member]);
}

static Sim *venue_fork(const Sim *sim)
{
    const Venue *venue = (const Venue *)sim;
    Venue *fork = g_memdup2(venue, sizeof *venue);
    fork->ways = ways_ref(venue->ways);
    fork->usual_ways = ways_ref(venue->usual_ways);
    fork->agenda = venue->agenda ? agenda_ref(venue->agenda) : NULL;
    fork->layout = layout_ref(venue->layout);
    fork->demand = demand_copy(&venue->demand);
    fork->crowds = g_new(Crowd, sim->members);
    pool_run(sim->pool, sim->members, copy_crowd, &(CrowdCopy){fork->crowds, venue->crowds});
    fork->parameters = g_memdup2(venue->parameters, parameter_bytes(venue));
    fork->usual = g_memdup2(venue->usual, venue->layout->parameters.count * sizeof(float));
    fork->fractions = g_memdup2(venue->fractions, fraction_bytes(venue));
    fork->tally = tally_copy(venue->tally);
    fork->windows = g_memdup2(venue->windows, sim->site->sensors.count * sizeof(Window));
    fork->departure_sums_s =
        g_memdup2(venue->departure_sums_s, venue->demand.gates.count * sizeof(float));
    fork->counted_zones = (Indices){0};
    return &fork->sim;
}

static void venue_transfer(Sim *sim, Archive *archive)
{
    Venue *venue = (Venue *)sim;
    archive_expect(archive, parameter_bytes(venue));
    archive_expect(archive, venue->demand.usual_per_h.count);
    venue_transfer_agenda(venue, archive);
    archive_expect(archive, venue->ways->habits.situations.count);
    ARCHIVE_VALUE(archive, venue->random);
    ARCHIVE_VALUE(archive, venue->epoch_s);
    ARCHIVE_VALUE(archive, venue->lesson);
    ARCHIVE_VALUE(archive, venue->demand.sized);
    ARCHIVE_VALUE(archive, venue->demand.experience_days);
    archive_bytes(archive, venue->departure_sums_s, venue->demand.gates.count * sizeof(float));
    archive_bytes(archive, venue->demand.usual_per_h.items,
                  venue->demand.usual_per_h.count * sizeof(float));
    archive_bytes(archive, venue->parameters, parameter_bytes(venue));
    archive_bytes(archive, venue->usual, venue->layout->parameters.count * sizeof(float));
    archive_bytes(archive, venue->fractions, fraction_bytes(venue));
    archive_bytes(archive, venue->windows, sim->site->sensors.count * sizeof(Window));
    tally_transfer(venue->tally, archive);
    for (size_t member = 0; member < sim->members; member++)
        crowd_transfer(&venue->crowds[member], archive);
}

const SimKind venue_sim = {
    .name = "venue",
    .default_filter = "enkf",
    .default_members = DEFAULT_MEMBERS,
    .create = venue_create,
    .free = venue_free,
    .fork = venue_fork,
    .start = venue_start,
    .advance = venue_advance,
    .present = venue_present,
    .absorb = venue_absorb,
    .widen = venue_widen,
    .report = venue_report,
    .transfer = venue_transfer,
    .sense = venue_sense,
    .sketch = venue_sketch,
    .fit = venue_fit,
    .remember = venue_remember,
    .populate = venue_populate,
};
