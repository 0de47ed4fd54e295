/*
 * Posts messages to URLs, in order and at least once. Each URL has a thread, so one that is down
 * delays no other. A URL may be a secret, so only its line and its host are ever logged.
 */
#pragma once

#include "store/store.h"

typedef struct Webhooks Webhooks;

/* With NULL for `path` there are none. What an earlier run left undelivered is sent first. */
Webhooks *webhooks_start(const char *path, Store *writer, Store *reader, Error *error);
void webhooks_stop(Webhooks *webhooks);

/* One thread at a time: add messages, write them within a transaction if it can, then send them. */
void webhooks_add(Webhooks *webhooks, const char *json);
bool webhooks_write(const Webhooks *webhooks, Store *writer, Error *error);
void webhooks_send(Webhooks *webhooks);

/* Any thread. */
size_t webhooks_undelivered(const Webhooks *webhooks);
