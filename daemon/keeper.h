/* Writes snapshots and does the database's upkeep (store/upkeep.h), on a thread of its own. */
#pragma once

#include "daemon/settings.h"
#include "daemon/status.h"
#include "store/player.h"

typedef struct Keeper Keeper;

Keeper *keeper_start(const Settings *settings, Store *store, Status *status);
/* Finishes the snapshot that it has. */
void keeper_stop(Keeper *keeper);

/* One thread calls the rest. */

bool keeper_is_busy(const Keeper *keeper);
void keeper_wait(Keeper *keeper);

/* Takes a snapshot now, and writes it in the background. Waits until the last has been written. */
void keeper_save(Keeper *keeper, Player *player);
