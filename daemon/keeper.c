#include "daemon/keeper.h"

#include <malloc.h>
#include <math.h>

#include "daemon/clock.h"
#include "daemon/signalled.h"
#include "store/upkeep.h"

#define UPKEEP_EVERY_S 30.0
/* Between shares of a long job, so that the others get their turn at the database. */
#define PAUSE_S 0.02
/* A clock that leaps forward may be wrong, and would make everything look old. */
#define LEAP_S HOUR_S
#define DOUBT_LEAP_FOR_S DAY_S

typedef struct {
    Snapshot snapshot;
    double twin_s;
    bool holds_people;
} Deposit;

struct Keeper {
    const Settings *settings;
    Store *store;
    Status *status;
    GThread *thread;
    Signalled wake, idle;
    atomic_bool stopping;
    _Atomic(Deposit *) deposit; /* NULL once it is written */

    /* Its thread has the rest to itself. */
    double twin_s;       /* of the last snapshot; ages are counted from it */
    bool log_is_tainted; /* it may still hold what was erased */
    double wall_ahead_s; /* of the steady clock, when it last looked */
    double doubt_ends_s; /* by the steady clock */
    LogLimit warnings;
};

static bool trusts_ages(Keeper *keeper)
{
    double steady_s = steady_clock_s(), ahead_s = wall_clock_s() - steady_s;
    if (ahead_s > keeper->wall_ahead_s + LEAP_S) {
        log_warning("the clock leapt forward; nothing is pruned for its age for a day");
        keeper->doubt_ends_s = steady_s + DOUBT_LEAP_FOR_S;
    }
    keeper->wall_ahead_s = ahead_s;
    return steady_s >= keeper->doubt_ends_s;
}

/* A state is erased with the newest fix that it may hold, or not written if that has gone. */
static bool write_deposit(Keeper *keeper, Deposit *deposit, Error *error)
{
    Store *store = keeper->store;
    double erase_s = NAN;
    if (!store_begin(store, STORE_UNSYNCED, error) ||
        !store_end(store, upkeep_last_erasure_s(store, &erase_s, error), error))
        return false;
    if (isnan(erase_s) ? deposit->holds_people : erase_s <= wall_clock_s())
        g_clear_pointer(&deposit->snapshot.state, g_byte_array_unref);
    if (!snapshots_write(store, &deposit->snapshot, erase_s, error))
        return false;
    keeper->status->snapshots++;
    return upkeep_prune_snapshots(store, trusts_ages(keeper) ? deposit->snapshot.made_s : -INFINITY,
                                  error);
}

static void take_deposit(Keeper *keeper)
{
    Deposit *deposit = keeper->deposit;
    if (!deposit)
        return;
    Error error;
    if (!write_deposit(keeper, deposit, &error))
        log_limited(&keeper->warnings, "cannot save a snapshot: %s", error.message);
    keeper->twin_s = deposit->twin_s;
    snapshot_clear(&deposit->snapshot);
    g_free(atomic_exchange(&keeper->deposit, NULL));
    signalled_raise(&keeper->idle);
    /* Snapshots and forks come and go, and the allocator would keep the most that it ever held. */
    malloc_trim(0);
}

static bool erase_people(Keeper *keeper, Error *error)
{
    if (!upkeep_erase_people(keeper->store, wall_clock_s(), keeper->settings->keep_fixes_s,
                             &keeper->log_is_tainted, error) ||
        (keeper->log_is_tainted && !store_empty_log(keeper->store, error)))
        return error_prefix(error, "cannot erase people's positions yet");
    keeper->log_is_tainted = false;
    return true;
}

static bool prune_by_age(Keeper *keeper, bool *more, Error *error)
{
    Store *store = keeper->store;
    /* The twin may yet stand where a wrong clock put it. */
    double wall_s = wall_clock_s(), twin_s = keeper->twin_s;
    if (!trusts_ages(keeper) || (!keeper->settings->data_clock && twin_s > wall_s + LEAP_S))
        return true;
    double keep_readings_s = keeper->settings->keep_readings_s;
    double keep_logs_s = keeper->settings->keep_logs_s;
    return upkeep_thin_estimates(store, twin_s, more, error) &&
           upkeep_prune_alerts(store, twin_s - keep_logs_s, more, error) &&
           upkeep_prune_audit(store, wall_s - keep_logs_s, more, error) &&
           (isinf(keep_readings_s) ||
            upkeep_prune_readings(store, twin_s - keep_readings_s, more, error));
}

static bool prune(Keeper *keeper, bool *more, Error *error)
{
    return (upkeep_prune_steps(keeper->store, more, error) && prune_by_age(keeper, more, error)) ||
           error_prefix(error, "cannot prune old data");
}

static void *work(void *context)
{
    Keeper *keeper = context;
    double erase_at_s = 0;
    for (bool last_turn = false; !last_turn;) {
        last_turn = keeper->stopping;
        take_deposit(keeper);
        Error error;
        if (last_turn || steady_clock_s() >= erase_at_s) {
            erase_at_s =
                steady_clock_s() + fmin(UPKEEP_EVERY_S, keeper->settings->keep_fixes_s / 2);
            if (!erase_people(keeper, &error))
                log_limited(&keeper->warnings, "%s", error.message);
        }
        bool more = false;
        if (!prune(keeper, &more, &error)) {
            log_limited(&keeper->warnings, "%s", error.message);
            more = false;
        }
        if (!keeper->stopping)
            signalled_wait(&keeper->wake, more ? steady_clock_s() + PAUSE_S : erase_at_s);
    }
    return NULL;
}

Keeper *keeper_start(const Settings *settings, Store *store, Status *status)
{
    Keeper *keeper = g_new(Keeper, 1);
    *keeper = (Keeper){settings,
                       store,
                       status,
                       .wake = SIGNALLED_INIT,
                       .idle = SIGNALLED_INIT,
                       .twin_s = NAN,
                       .wall_ahead_s = wall_clock_s() - steady_clock_s(),
                       .log_is_tainted = true};
    keeper->thread = g_thread_new("keeper", work, keeper);
    return keeper;
}

void keeper_stop(Keeper *keeper)
{
    keeper->stopping = true;
    signalled_raise(&keeper->wake);
    g_thread_join(keeper->thread);
    g_free(keeper);
}

bool keeper_is_busy(const Keeper *keeper)
{
    return keeper->deposit;
}

void keeper_wait(Keeper *keeper)
{
    while (keeper_is_busy(keeper))
        signalled_wait(&keeper->idle, INFINITY);
}

/* No model or feed remembers a track for anything like a day. */
static bool may_hold_people(const Player *player)
{
    const Site *site = player->setup->site;
    for (uint32_t sensor = 0; player->setup->tracks_people && sensor < site->sensors.count;
         sensor++)
        if (site->sensors.items[sensor].kind == SENSOR_POSITION &&
            fmax(feed_status(player->feed, sensor).heard_s,
                 health_of_sensor(twin_health(player->twin), sensor).last_time_s) >
                twin_time_s(player->twin) - DAY_S)
            return true;
    return false;
}

void keeper_save(Keeper *keeper, Player *player)
{
    keeper_wait(keeper);
    Deposit *deposit = g_new(Deposit, 1);
    *deposit =
        (Deposit){.twin_s = twin_time_s(player->twin), .holds_people = may_hold_people(player)};
    player_snapshot(player, &deposit->snapshot);
    deposit->snapshot.made_s = wall_clock_s();
    keeper->deposit = deposit;
    signalled_raise(&keeper->wake);
}
