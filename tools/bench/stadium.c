#include "tools/bench/stadium.h"

#include <math.h>

#include "base/file.h"
#include "learn/demand.h"
#include "learn/habits.h"
#include "tools/throng/studies/castle/tourists.h"
#include "twin/twin.h"

#define PATH_M 40.0
#define TRIAL_ARRIVALS_PER_H 2000.0

enum { PLACES_PER_GATE = 25, PLACES_PER_ZONE = 5, HISTORY_DAYS = 4 };

typedef struct {
    char text[24];
} Id;

static Id id_of(char letter, size_t number)
{
    Id id;
    g_snprintf(id.text, sizeof id.text, "%c%zu", letter, number);
    return id;
}

static cJSON *add_item(cJSON *site, const char *list_name, char letter)
{
    cJSON *list = cJSON_GetObjectItemCaseSensitive(site, list_name);
    size_t number = (size_t)cJSON_GetArraySize(list);
    cJSON *item = json_append_object(list);
    if (letter)
        json_add_text(item, "id", id_of(letter, number).text);
    return item;
}

static cJSON *add_sensor(cJSON *site, const char *kind, const char *key, const char *subject)
{
    cJSON *sensor = add_item(site, "sensors", 's');
    json_add_text(sensor, "kind", kind);
    json_add_text(sensor, key, subject);
    return sensor;
}

static void add_counters(cJSON *site, const char *one_end, const char *other_end)
{
    json_add_text(add_sensor(site, "flow", "from", one_end), "to", other_end);
    json_add_text(add_sensor(site, "flow", "from", other_end), "to", one_end);
}

static void add_path(cJSON *site, size_t from, size_t to, Random *random)
{
    cJSON *path = add_item(site, "paths", 0);
    json_add_text(path, "from", id_of('p', from).text);
    json_add_text(path, "to", id_of('p', to).text);
    /* Paths of one length would leave most routes tied. */
    json_add_rounded(path, "length_m", PATH_M * (1 + 0.2 * random_uniform(random)));
}

static void add_place(cJSON *site, size_t index, size_t columns, Random *random)
{
    cJSON *place = add_item(site, "places", 'p');
    size_t row = index / columns;
    json_add_rounded(place, "x", PATH_M * (double)(index % columns));
    json_add_rounded(place, "y", PATH_M * (double)row);
    if (index % PLACES_PER_GATE == 0) {
        cJSON_AddTrueToObject(place, "gate");
        json_add_rounded(place, "arrivals_per_h", 100);
        add_counters(site, "outside", id_of('p', index).text);
    } else {
        json_add_rounded(place, "attraction", exp(0.6 * random_normal(random)));
        json_add_rounded(place, "dwell_s", 300 + 900 * random_uniform(random));
    }
    if (index % columns)
        add_path(site, index - 1, index, random);
    if (row)
        add_path(site, index - columns, index, random);
    if (index)
        add_counters(site, id_of('p', index - (index % columns ? 1 : columns)).text,
                     id_of('p', index).text);
}

static void add_zone(cJSON *site, size_t index)
{
    cJSON *places = cJSON_AddArrayToObject(add_item(site, "zones", 'z'), "places");
    for (size_t i = 0; i < PLACES_PER_ZONE; i++)
        cJSON_AddItemToArray(places,
                             cJSON_CreateString(id_of('p', index * PLACES_PER_ZONE + i).text));
    if (index % 2)
        add_sensor(site, "occupancy", "zone", id_of('z', index).text);
}

cJSON *stadium_draw(size_t places)
{
    cJSON *site = cJSON_CreateObject();
    json_add_text(site, "id", "stadium");
    json_add_text(site, "timezone", "UTC");
    for (const char *const *list = JSON_KEYS("places", "paths", "zones", "sensors"); *list; list++)
        cJSON_AddArrayToObject(site, *list);
    Random random = {places};
    size_t columns = PLACES_PER_ZONE * (size_t)round(sqrt(2.0 * (double)places) / PLACES_PER_ZONE);
    for (size_t i = 0; i < places; i++)
        add_place(site, i, columns, &random);
    for (size_t i = 0; i < places / PLACES_PER_ZONE; i++)
        add_zone(site, i);
    size_t sensors = (size_t)cJSON_GetArraySize(json_member(site, "sensors"));
    for (size_t i = 0; sensors + i < places * 5 / 2; i++)
        add_sensor(site, "footfall", "place", id_of('p', 3 * i % places).text);
    return site;
}

Visits stadium_visits(const Site *site, size_t days)
{
    int32_t today = (int32_t)(STADIUM_NOON_S / DAY_S);
    g_auto(Tourists) tourists = tourists_simulate(site, today - (int32_t)days, days, 1, 1);
    Visits visits = tourists.visits;
    tourists.visits = (Visits){0};
    return visits;
}

/* Steady arrivals and habits, of which the site's are well known and each zone's only roughly. */
static bool steady(const Site *site, Model *model, double arrivals_per_h, Error *error)
{
    g_autoptr(Routes) routes = routes_create(site, NULL);
    g_auto(Demand) demand = {0};
    g_auto(Habits) habits = {0};
    if (!demand_read(&demand, site, NULL, error) ||
        !habits_read(&habits, site, routes, model, error))
        return false;
    ARRAY_EACH (gate, &demand.gates)
        *gate = (DemandGate){.place = gate->place, .own_sd = {0.1F, 0.05F, 0.05F}};
    ARRAY_EACH (rate_per_h, &demand.usual_per_h)
        *rate_per_h = (float)(arrivals_per_h / (double)demand.gates.count);
    demand.day_off.sd = 0;
    demand.sized = true;
    demand_write(&demand, model);
    habits.empty_at_s = NAN;
    habits.site_dwell.sd = habits.leaving.sd = 0.03F;
    habits.group_dwell.sd = habits.group_appeal.sd = habits.place_appeal.sd = 0.15F;
    habits_write(&habits, site, model);
    return true;
}

static bool scale_to(const Site *site, Model *model, double people, Error *error)
{
    if (!steady(site, model, TRIAL_ARRIVALS_PER_H, error))
        return false;
    g_autoptr(Twin) twin =
        twin_create(site, model, (TwinOptions){.filter = "none", .members = 16}, error);
    if (!twin)
        return false;
    g_auto(Estimate) estimate = {0};
    twin_step(twin, STADIUM_NOON_S, NULL, 0);
    twin_estimate(twin, 0, &estimate);
    return steady(site, model, TRIAL_ARRIVALS_PER_H * people / estimate.rows.items[0].mean, error);
}

bool stadium_write(const char *name, StadiumSize size, Error *error)
{
    g_autoptr(Site) site = site_from_json(stadium_draw(size.places), ".", error);
    if (!site)
        return false;
    g_auto(History) history = {.visits = stadium_visits(site, HISTORY_DAYS)};
    g_autoptr(Pool) pool = pool_create(0);
    g_autoptr(Model) model = model_create(site);
    FitOptions options = {.choice = "logit", .pool = pool};
    g_autoptr(GBytes) text = json_to_bytes(site->document);
    g_autofree char *site_path = g_strconcat(name, ".json", NULL);
    g_autofree char *model_path = g_strconcat(name, ".model", NULL);
    return sim_kind_of(site, error)->fit(site, &history, &options, model, error) &&
           scale_to(site, model, size.people, error) && model_save(model, model_path, error) &&
           file_write(site_path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error);
}
