/*
 * Keeps the alert board, on a thread of its own. Each change is stored, and then sent to MQTT and
 * the webhooks. If it cannot be stored it is sent all the same, and stored when that is possible:
 * a failing database is itself an alert.
 */
#pragma once

#include "daemon/daemon.h"

typedef struct Desk Desk;

/* The daemon must have its store, its engine, and its publisher if it is to have one. */
Desk *desk_start(Daemon *daemon, const Setup *setup, Error *error);
void desk_stop(Desk *desk);

/* There is a new bulletin to judge. Any thread. */
void desk_wake(Desk *desk);

typedef struct {
    GBytes *json; /* the body of GET /v1/alerts; the same pointer until it changes */
    size_t warnings, critical;
    size_t undelivered; /* messages that webhooks have yet to take */
} AlertSummary;

/* Any thread; it never waits for the disk. Release the `json`. */
AlertSummary desk_summary(Desk *desk);

/* These wait for the disk. Each gives the alert, or NULL if the board no longer has it. */
cJSON *desk_acknowledge(Desk *desk, int64_t id, const char *by);
/* A duration of 0 ends the shelving. */
cJSON *desk_shelve(Desk *desk, int64_t id, const char *by, double duration_s);
