/*
 * A simulated venue of any size: a grid of places 40 m apart, with a gate for every 25, a zone for
 * every 5, and two and a half sensors for each. Its model is fitted to invented visitors.
 */
#pragma once

#include "feed/visits.h"
#include "learn/model.h"

typedef struct {
    size_t places; /* a multiple of 50 */
    double people; /* who are there at STADIUM_NOON_S, on a usual day */
} StadiumSize;

#define STADIUM_USUAL ((StadiumSize){200, 50000})
#define STADIUM_NOON_S 1780315200.0 /* 2026-06-01T12:00:00Z; arrivals are steady all day */

cJSON *stadium_draw(size_t places);

/* 500 visits a day. */
Visits stadium_visits(const Site *site, size_t days);

/* Writes NAME.json, and NAME.model with a choice model in it. */
bool stadium_write(const char *name, StadiumSize size, Error *error);
