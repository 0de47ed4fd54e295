/* Writes a GTFS-Realtime FeedMessage of TripUpdates, a vehicle at a time. */
#pragma once

#include "sim/transit/transit.h"

GByteArray *trip_updates_begin(double time_s);

/* `estimate` holds the vehicle's rows, from report_vehicles. */
void trip_updates_add(GByteArray *message, const Transit *transit, const Vehicle *vehicle,
                      const Estimate *estimate);
