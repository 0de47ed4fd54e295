/*
 * A choice model boiled down to tables, from which an agent can draw in a few nanoseconds. Sample
 * visitors are simulated with the whole model, and the tables are fitted to the odds that they met:
 *
 *     the weight of a next place = onward[here][place] × by_hour[hour][place] × (return_factor if
 * seen) the odds of leaving = leave_odds[here] × leave_by_progress[stage][age] ×
 * leave_by_hour[hour]
 */
#pragma once

#include "learn/choice/chooser.h"
#include "learn/demand.h"
#include "learn/habits.h"

enum { LEAVE_STAGES = 5, LEAVE_AGES = 16 };

/* Places seen, as bits. On a site of many places, several share each bit. */
typedef uint64_t SeenPlaces;

static inline SeenPlaces seen_bit(uint32_t place)
{
    return (SeenPlaces)1 << place % 64;
}

typedef struct {
    float age_unit_s;
    float by_progress[LEAVE_STAGES * LEAVE_AGES];
    float by_hour[DAY_HOURS];
} LeaveFactors;

/* The index into by_progress for that many places seen and time since entry. */
static inline size_t leave_progress(const LeaveFactors *factors, unsigned places, float age_s)
{
    float units = age_s / factors->age_unit_s;
    size_t age = units < LEAVE_AGES - 1 ? (size_t)(int)MAX(units, 0) : LEAVE_AGES - 1;
    return (size_t)MIN(places, LEAVE_STAGES - 1) * LEAVE_AGES + age;
}

typedef struct {
    Options onward, exits; /* both empty for a place where nobody stops */
    float leave_odds;
} DistilledPlace;

typedef struct {
    ARRAY(DistilledPlace) places;
    float *by_hour;      /* [hour][place], at most 1 */
    float return_factor; /* at most 1; it does not apply to staying on at the same place */
    LeaveFactors leaving;
} Distilled;

/* `habits` say how long stays and walks take, and `demand` when and where visitors enter. */
Distilled distil(const Chooser *chooser, const Habits *habits, const Demand *demand);
void distilled_clear(Distilled *distilled);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Distilled, distilled_clear)
