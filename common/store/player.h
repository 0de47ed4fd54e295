/*
 * Plays the journal through a feed and a twin. The running daemon, its recovery and
 * `throng replay --db` all move a twin by player_apply and by nothing else, so within one build
 * they reach the same state, bit for bit.
 *
 * A reading that has been taken from the journal waits until a step reaches its time. That lets a
 * backlog be assimilated in order, however it arrived. One thread at a time may use a player.
 */
#pragma once

#include "feed/feed.h"
#include "store/journal.h"
#include "store/setup.h"
#include "store/snapshots.h"

typedef struct {
    int64_t id;
    Reading reading; /* owns its track */
} WaitingReading;

typedef struct {
    /* Read-only. A setup event replaces the first three. */
    Setup *setup;
    Twin *twin;
    Feed *feed;
    int64_t last_event, last_reading;
    ARRAY(WaitingReading) waiting; /* taken, in the journal's order, and not yet stepped */
    bool more_to_take;             /* the last plan stopped short of the journal's end */

    /* These grow until the caller empties them. */
    Findings findings;
    size_t unused; /* observations that came too late for the model, or were set aside */

    /* Private. */
    Store *store;
    Pool *pool;
} Player;

/* Both keep `store`, a reader, and `pool`, which may be NULL. */
Player *player_from_setup(Store *store, const Event *setup, Pool *pool, Error *error);
/* The snapshot must have its state. */
Player *player_from_snapshot(Store *store, const Snapshot *snapshot, Pool *pool, Error *error);
void player_free(Player *player);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Player, player_free)

/* Events go in order. After a failure the player is good only for player_free. */
bool player_apply(Player *player, const Event *event, Error *error);

/*
 * Takes some more readings, and gives the time of the next step that they call for: no later than
 * `now_s`, and within one step_s of the earliest. NAN if no reading is due.
 */
bool player_plan_step(Player *player, double now_s, double *time_s, Error *error);

cJSON *player_handover(const Player *player);

/* Fills in all but made_s. A state too large to save is left out. */
void player_snapshot(Player *player, Snapshot *snapshot);
