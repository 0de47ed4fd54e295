/* Small concourses, and ways to feed and read their twins. */
#pragma once

#include "twin/twin.h"

#define HALL_START_S 1800000000.0

/*
 * 40 m by 20, with the zones `left` and `right`, and the gates `west` and `east` at either end and
 * `north` between. `more` is further keys, each after a comma; `sensors` is the inside of a list.
 */
Site *test_hall(double arrivals_per_h, const char *sensors, const char *more);

/* Sensor 0: everyone's positions, each second. */
#define HALL_TRACKER "{'id': 'eye', 'kind': 'position', 'noise_m': 0.3, 'interval_s': 1}"

Twin *hall_twin(const Site *site, const Model *model, const char *filter);

/* By sensor 0, at a time after HALL_START_S. */
Observation hall_fix(double after_s, const char *track, double x_m, double y_m);
/* Steps to the observation's time, or stays if it is late. Returns whether it was used. */
bool hall_tell(Twin *twin, Observation observation);

/* The row must exist; its text does not outlive the call. */
EstimateRow hall_row(const Twin *twin, SubjectKind kind, const char *subject, const char *quantity);
double hall_people(const Twin *twin, const char *zone);
Point hall_where(const Twin *twin, const char *track);
