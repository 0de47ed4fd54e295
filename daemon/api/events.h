/*
 * The stream of server-sent events. Only the newest event of each kind is kept, and all listeners
 * share it, so a slow one costs nothing and delays nobody. For the loop's thread.
 */
#pragma once

#include "daemon/api/routes.h"

typedef struct Events Events;

Events *events_start(Api *api);
/* Free it once the loop has run out. */
void events_stop(Events *events);
void events_free(Events *events);

/* Sends what has changed, now or in a moment. */
void events_refresh(Events *events);
