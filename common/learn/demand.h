/*
 * When people arrive at each gate: the model file's `demand` section.
 *
 * A gate's rate is its usual one for that weekday and local time, times exp(departure). The
 * departure is a sum of drifts: factors that all gates share, each by its own loading, and the
 * gate's own, from bursts to slow changes of level.
 */
#pragma once

#include "base/archive.h"
#include "learn/drift.h"
#include "learn/model.h"

enum { DEMAND_MAX_FACTORS = 8, DEMAND_MAX_SLOTS = 1440 };

typedef enum { GATE_BURST, GATE_SPELL, GATE_LEVEL, GATE_DRIFTS } GateDrift;

typedef struct {
    uint32_t place;
    float loadings[DEMAND_MAX_FACTORS];
    Drift own[GATE_DRIFTS];
} DemandGate;

typedef struct {
    const Site *site;
    bool fitted; /* false: the rates are the site file's, or a guess */
    size_t slots_per_day;
    size_t factor_count;
    float factor_time_s[DEMAND_MAX_FACTORS]; /* each factor has sd 1; the last is the slowest */
    ARRAY(DemandGate) gates;
    Floats usual_per_h; /* [gate][weekday][slot] */
} Demand;

/* A stretch of time in which the usual rates do not change. */
typedef struct {
    size_t week_slot; /* weekday * slots_per_day + slot, after the calendar has had its say */
    double factor;    /* the calendar's: 0 while the site is closed */
    double ends_s;
} DemandSlot;

/* `model` may be NULL. Clear the demand even after a failure. */
bool demand_read(Demand *demand, const Site *site, const Model *model, Error *error);
void demand_write(const Demand *demand, Model *model);
Demand demand_copy(const Demand *demand);
void demand_clear(Demand *demand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Demand, demand_clear)

DemandSlot demand_slot_at(const Demand *demand, double time_s);

static inline float *demand_week(const Demand *demand, size_t gate)
{
    return demand->usual_per_h.items + gate * WEEK_DAYS * demand->slots_per_day;
}
