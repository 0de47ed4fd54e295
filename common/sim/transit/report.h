/* What the ensemble says at present. */
#pragma once

#include "sim/transit/transit.h"

/* A copy in which every vehicle has reached the present. It shares the parameters. */
typedef struct {
    Transit transit;
} Present;

Present present_of(const Transit *transit);
void present_clear(Present *present);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Present, present_clear)

enum { ROW_DISTANCE, ROW_ON_BOARD, ROW_FIRST_ARRIVAL };

/*
 * An estimate for each vehicle, for the caller to clear and free. It is empty, or has the rows
 * above; an arrival's index is that of its stop in the journey.
 */
Estimate *report_vehicles(const Transit *transit, const Present *present);

/* How far an arrival's median is behind the timetable. */
static inline double arrival_delay_s(const Transit *transit, const Journey *journey,
                                     const EstimateRow *row)
{
    return transit->sim.time_s + estimate_p50(row) - journey->start_s -
           journey->calls[row->index].arrival_s;
}

void transit_report(const Sim *sim, Detail detail, Estimate *estimate);
void transit_sense(const Sim *sim, Random *random, Observations *observations);
