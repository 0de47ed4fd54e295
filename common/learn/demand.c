#include "learn/demand.h"

#include <math.h>

#define GUESSED_ARRIVALS_PER_H 60.0
#define MAX_ARRIVALS_PER_H 1e7F

enum { UNFITTED_SLOTS_PER_DAY = 24 };

static const char *const own_drift_names[GATE_DRIFTS] = {"burst", "spell", "level"};

/* With no history, any hour may be a few times busier or quieter than stated. */
static const float unfitted_factor_time_s[] = {2 * HOUR_S, 7 * DAY_S};
static const DemandGate unfitted_gate = {
    .loadings = {0.4F, 0.4F}, .own = {{0.2F, 5 * MINUTE_S}, {0.3F, 2 * HOUR_S}, {0.3F, 7 * DAY_S}}};

/* Where a site closes for the night, arrivals peak in the first half of the day, and then fade. */
static double share_of_peak(OpeningHours hours, double second_s)
{
    double open_s = hours.closes_s - hours.opens_s;
    double elapsed = fmod(second_s - hours.opens_s + DAY_S, DAY_S) / open_s;
    if (open_s <= 0 || open_s >= DAY_S)
        return 1;
    return elapsed >= 1 ? 0.3 : exp(-pow((elapsed - 0.35) / 0.35, 2));
}

static void guess_week(const Demand *demand, size_t gate)
{
    double peak_per_h = demand->site->places.items[demand->gates.items[gate].place].arrivals_per_h;
    float *rate_per_h = demand_week(demand, gate);
    for (int weekday = 0; weekday < WEEK_DAYS; weekday++)
        for (size_t slot = 0; slot < demand->slots_per_day; slot++)
            *rate_per_h++ = (float)((isnan(peak_per_h) ? GUESSED_ARRIVALS_PER_H : peak_per_h) *
                                    share_of_peak(demand->site->calendar.weekly[weekday],
                                                  ((double)slot + 0.5) * DAY_S /
                                                      (double)demand->slots_per_day));
}

static bool read_week(const Demand *demand, size_t gate, const cJSON *item, Error *error)
{
    /* A single day stands for all seven. */
    size_t slots = demand->slots_per_day;
    bool daily = (size_t)cJSON_GetArraySize(json_member(item, "usual_per_h")) == slots;
    float *week = demand_week(demand, gate);
    if (!json_get_floats(item, "usual_per_h", week, daily ? slots : WEEK_DAYS * slots, error))
        return false;
    for (size_t i = 0; i < WEEK_DAYS * slots; i++) {
        week[i] = week[daily ? i % slots : i];
        if (week[i] < 0 || week[i] > MAX_ARRIVALS_PER_H)
            return error_set(error, "\"usual_per_h\" must be from 0 to %g", MAX_ARRIVALS_PER_H);
    }
    return true;
}

static bool read_gate(Demand *demand, size_t index, const cJSON *item, Error *error)
{
    DemandGate *gate = &demand->gates.items[index];
    for (int drift = 0; drift < GATE_DRIFTS; drift++)
        if (!drift_read(item, own_drift_names[drift], &gate->own[drift], error))
            return false;
    return json_get_floats(item, "loadings", gate->loadings, demand->factor_count, error) &&
           read_week(demand, index, item, error);
}

static bool read_heading(Demand *demand, const cJSON *section, Error *error)
{
    double slots = UNFITTED_SLOTS_PER_DAY;
    demand->factor_count = (size_t)cJSON_GetArraySize(json_member(section, "factor_time_s"));
    if (demand->factor_count < 1 || demand->factor_count > DEMAND_MAX_FACTORS)
        return error_set(error, "\"factor_time_s\" must list 1 to %d times", DEMAND_MAX_FACTORS);
    if (!json_get_number(section, "slots_per_day", 1, DEMAND_MAX_SLOTS, &slots, error) ||
        !json_get_floats(section, "factor_time_s", demand->factor_time_s, demand->factor_count,
                         error))
        return false;
    demand->slots_per_day = (size_t)slots;
    for (size_t factor = 0; factor < demand->factor_count; factor++)
        if (!(demand->factor_time_s[factor] > 0))
            return error_set(error, "\"factor_time_s\" must be above 0");
    return true;
}

bool demand_read(Demand *demand, const Site *site, const Model *model, Error *error)
{
    const cJSON *section = model_section(model, "demand");
    *demand = (Demand){.site = site,
                       .fitted = section != NULL,
                       .slots_per_day = UNFITTED_SLOTS_PER_DAY,
                       .factor_count = G_N_ELEMENTS(unfitted_factor_time_s),
                       .factor_time_s = {unfitted_factor_time_s[0], unfitted_factor_time_s[1]}};
    if (section && !read_heading(demand, section, error))
        return error_prefix(error, "the model's demand");

    for (uint32_t place = 0; place < site->places.count; place++) {
        if (!site->places.items[place].gate)
            continue;
        size_t gate = demand->gates.count;
        ARRAY_PUSH(&demand->gates, unfitted_gate);
        ARRAY_LAST(&demand->gates).place = place;
        demand->usual_per_h.count += WEEK_DAYS * demand->slots_per_day;
        ARRAY_RESERVE(&demand->usual_per_h, demand->usual_per_h.count);

        const char *id = site->places.items[place].id;
        const cJSON *item = json_member(json_member(section, "gates"), id);
        if (!item)
            guess_week(demand, gate);
        else if (!read_gate(demand, gate, item, error))
            return error_prefix(error, "the model's demand at \"%s\"", id);
    }
    return true;
}

void demand_write(const Demand *demand, Model *model)
{
    cJSON *section = model_new_section(model, "demand");
    cJSON_AddNumberToObject(section, "slots_per_day", (double)demand->slots_per_day);
    json_add_floats(section, "factor_time_s", demand->factor_time_s, demand->factor_count);
    cJSON *gates = cJSON_AddObjectToObject(section, "gates");
    for (size_t index = 0; index < demand->gates.count; index++) {
        const DemandGate *gate = &demand->gates.items[index];
        cJSON *item = cJSON_AddObjectToObject(gates, demand->site->places.items[gate->place].id);
        json_add_floats(item, "loadings", gate->loadings, demand->factor_count);
        for (int drift = 0; drift < GATE_DRIFTS; drift++)
            drift_write(item, own_drift_names[drift], gate->own[drift]);
        json_add_floats(item, "usual_per_h", demand_week(demand, index),
                        WEEK_DAYS * demand->slots_per_day);
    }
}

Demand demand_copy(const Demand *demand)
{
    Demand copy = *demand;
    ARRAY_COPY(&copy.gates, &demand->gates);
    ARRAY_COPY(&copy.usual_per_h, &demand->usual_per_h);
    return copy;
}

void demand_clear(Demand *demand)
{
    ARRAY_CLEAR(&demand->gates);
    ARRAY_CLEAR(&demand->usual_per_h);
}

DemandSlot demand_slot_at(const Demand *demand, double time_s)
{
    const Calendar *calendar = &demand->site->calendar;
    LocalTime now = time_to_local(calendar->zone, time_s);
    CalendarDay day = calendar_day(calendar, now.day);
    double slot_s = DAY_S / (double)demand->slots_per_day;
    size_t slot = MIN((size_t)((now.second_s + 1e-3) / slot_s), demand->slots_per_day - 1);
    double left_s = fmax((double)(slot + 1) * slot_s - now.second_s, 1e-3);

    double closes_s = calendar_closes_s(calendar, time_s);
    bool open = closes_s > time_s;
    if (open)
        left_s = fmin(left_s, closes_s - time_s);
    else if (day.hours.opens_s > now.second_s)
        left_s = fmin(left_s, day.hours.opens_s - now.second_s);
    return (DemandSlot){(size_t)day.like_weekday * demand->slots_per_day + slot,
                        open ? day.demand : 0, time_s + left_s};
}
