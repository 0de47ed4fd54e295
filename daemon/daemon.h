/*
 * throngd serves one site. Its threads, and the way of a reading through them:
 *
 *     subscriber  MQTT in: hands each batch to the intake, which commits it; then acknowledges
 *     twin        (engine.h) follows the journal, steps, and issues bulletins
 *     forecaster  runs forks of the twin ahead
 *     keeper      writes snapshots, prunes and erases
 *     loop        libuv: HTTP, signals and timers; it answers from the newest bulletin
 *     publisher   MQTT out
 *     desk        (alerts/desk.h) judges each bulletin, and hands alerts to a thread per webhook
 *
 * The loop never waits for the disk, the broker or the twin. A request that must is deferred to
 * libuv's workers (http.h).
 */
#pragma once

#include <uv.h>

#include "daemon/engine.h"
#include "daemon/publisher.h"
#include "daemon/subscriber.h"

typedef struct Daemon {
    const Settings *settings;
    uv_loop_t *loop;
    Status status;
    Store *store; /* the writer */
    Intake *intake;
    Engine *engine;
    Subscriber *subscriber; /* NULL without a broker */
    Publisher *publisher;   /* NULL without a broker */
    struct Desk *desk;
    struct Api *api;
    char *site_id;
} Daemon;
