#include "daemon/alerts/desk.h"

#include <math.h>

#include "daemon/alerts/webhooks.h"
#include "daemon/clock.h"
#include "daemon/signalled.h"
#include "store/alert_log.h"
#include "store/sql.h"

#define LOOK_EVERY_S 0.25

struct Desk {
    Daemon *daemon;
    Webhooks *webhooks;
    GThread *thread;
    Signalled wake;
    atomic_bool stopping;
    LogLimit warnings, lines;

    pthread_mutex_t working; /* for the board and all that follows from a change of it */
    AlertBoard *board;
    Setup *setup;
    double time_s;       /* that it was last judged at */
    GHashTable *unsaved; /* Alerts, by id */
    GPtrArray *unsent;   /* messages */
    bool changed;

    pthread_mutex_t showing; /* for the summary */
    AlertSummary summary;
};

static char *print_message(const Site *site, const Alert *alert, AlertEvent event)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    g_autofree char *text =
        g_strdup_printf("%s, %s %s: %s", site->name, alert->critical ? "critical alert" : "warning",
                        alert_event_name(event), alert->message);
    cJSON_AddStringToObject(json, "site", site->id);
    cJSON_AddStringToObject(json, "event", alert_event_name(event));
    cJSON_AddStringToObject(json, "text", text);
    cJSON_AddItemToObject(json, "alert", alert_to_json(alert));
    return cJSON_PrintUnformatted(json);
}

static void note_change(const Alert *alert, AlertEvent event, bool quiet, void *context)
{
    Desk *desk = context;
    Alert *copy = alert_copy(alert);
    g_hash_table_replace(desk->unsaved, &copy->id, copy);
    desk->changed = true;
    if (quiet)
        return;
    g_ptr_array_add(desk->unsent, print_message(desk->setup->site, alert, event));
    log_limited(&desk->lines, "alert %" G_GINT64_FORMAT " %s: %s", alert->id,
                alert_event_name(event), alert->message);
}

static bool write_changes(Desk *desk, Store *store, Error *error)
{
    g_autoptr(GList) alerts = g_hash_table_get_values(desk->unsaved);
    for (GList *node = alerts; node; node = node->next)
        if (!alert_log_write(store, node->data, error))
            return false;
    return webhooks_write(desk->webhooks, store, error);
}

static void save(Desk *desk)
{
    Store *store = desk->daemon->store;
    Error error;
    if (store_begin(store, STORE_SYNCED, &error) &&
        store_end(store, write_changes(desk, store, &error), &error))
        g_hash_table_remove_all(desk->unsaved);
    else
        log_limited(&desk->warnings, "alerts cannot be stored: %s", error.message);
}

static void show(Desk *desk)
{
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddItemToObject(json, "alerts", alert_board_to_json(desk->board));
    AlertSummary summary = {json_to_bytes(json), alert_board_count(desk->board, false),
                            .critical = alert_board_count(desk->board, true)};
    g_autofree char *topic = g_strdup_printf("throng/%s/alert-list", desk->daemon->site_id);
    publisher_retain(desk->daemon->publisher, topic, g_bytes_get_data(summary.json, NULL));
    pthread_mutex_lock(&desk->showing);
    g_bytes_unref(desk->summary.json);
    desk->summary = summary;
    pthread_mutex_unlock(&desk->showing);
    desk->changed = false;
}

static void settle(Desk *desk)
{
    for (guint i = 0; i < desk->unsent->len; i++)
        webhooks_add(desk->webhooks, desk->unsent->pdata[i]);
    if (g_hash_table_size(desk->unsaved))
        save(desk);
    if (!desk->changed)
        return;
    show(desk);
    g_autofree char *topic = g_strdup_printf("throng/%s/alerts", desk->daemon->site_id);
    for (guint i = 0; i < desk->unsent->len; i++)
        publisher_send(desk->daemon->publisher, topic, desk->unsent->pdata[i]);
    g_ptr_array_set_size(desk->unsent, 0);
    webhooks_send(desk->webhooks);
}

static void use_setup(Desk *desk, const Setup *setup)
{
    g_autoptr(Setup) old = desk->setup;
    desk->setup = setup_ref(setup);
    alert_board_use_site(desk->board, setup->site, desk->time_s);
}

static void judge(Desk *desk, const Bulletin *bulletin)
{
    static const Trouble troubles[PARTS] = {TROUBLE_BROKER, TROUBLE_JOURNAL, TROUBLE_TWIN};
    Status *status = &desk->daemon->status;
    Situation situation = {desk->time_s, .steady_s = steady_clock_s()};
    Error reasons[PARTS];
    for (Part part = 0; part < PARTS; part++)
        if (status_has(status, troubles[part], &reasons[part]))
            situation.troubles[part] = reasons[part].message;
    ARRAY(const Estimate *) forecasts = {0};
    if (bulletin && bulletin->figures) {
        ARRAY_EACH (forecast, &bulletin->forecasts)
            ARRAY_PUSH(&forecasts, &(*forecast)->estimate);
        situation.estimate = &bulletin->estimate;
        situation.informed = bulletin->informed;
        situation.forecasts = forecasts.items;
        situation.forecast_count = forecasts.count;
        situation.evidence = bulletin->evidence;
        situation.sensors = bulletin->sensors;
    }
    alert_board_judge(desk->board, &situation);
    ARRAY_CLEAR(&forecasts);
}

static void look(Desk *desk)
{
    g_autoptr(Bulletin) bulletin = engine_bulletin(desk->daemon->engine);
    bool by_data = desk->daemon->settings->data_clock;
    /* Until a data clock is recovered, there is no telling whether a shelving has run out. */
    if (by_data && !bulletin)
        return;
    pthread_mutex_lock(&desk->working);
    desk->time_s =
        by_data && bulletin_has_estimate(bulletin) ? bulletin->estimate.time_s : wall_clock_s();
    if (bulletin && bulletin->setup != desk->setup)
        use_setup(desk, bulletin->setup);
    judge(desk, bulletin);
    settle(desk);
    pthread_mutex_unlock(&desk->working);
}

static void *run(void *context)
{
    Desk *desk = context;
    while (!desk->stopping) {
        look(desk);
        signalled_wait(&desk->wake, steady_clock_s() + LOOK_EVERY_S);
    }
    return NULL;
}

static void restore(const Alert *alert, void *board)
{
    alert_board_restore(board, alert);
}

static bool load(Desk *desk, Error *error)
{
    const Daemon *daemon = desk->daemon;
    g_autoptr(Store) reader = store_open_reader(store_path(daemon->store), error);
    int64_t last_id = 0;
    if (!reader || !sql_get_int(reader, SQL("SELECT max(id) FROM alerts"), &last_id, error))
        return false;
    desk->board = alert_board_create(last_id, note_change, desk);
    if (!alert_log_visit_latest(reader, restore, desk->board, error))
        return false;
    desk->webhooks = webhooks_start(daemon->settings->webhooks_path, daemon->store, reader, error);
    return desk->webhooks;
}

Desk *desk_start(Daemon *daemon, const Setup *setup, Error *error)
{
    Desk *desk = g_new(Desk, 1);
    *desk = (Desk){
        .daemon = daemon,
        .wake = SIGNALLED_INIT,
        .working = PTHREAD_MUTEX_INITIALIZER,
        .time_s = wall_clock_s(),
        .unsaved =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)alert_free),
        .unsent = g_ptr_array_new_with_free_func(g_free),
        .showing = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!load(desk, error)) {
        desk_stop(desk);
        return NULL;
    }
    use_setup(desk, setup);
    desk->changed = true;
    settle(desk);
    desk->thread = g_thread_new("desk", run, desk);
    return desk;
}

void desk_stop(Desk *desk)
{
    if (!desk)
        return;
    desk->stopping = true;
    desk_wake(desk);
    g_clear_pointer(&desk->thread, g_thread_join);
    g_clear_pointer(&desk->webhooks, webhooks_stop);
    g_clear_pointer(&desk->board, alert_board_free);
    setup_unref(desk->setup);
    g_hash_table_unref(desk->unsaved);
    g_ptr_array_unref(desk->unsent);
    g_bytes_unref(desk->summary.json);
    g_free(desk);
}

void desk_wake(Desk *desk)
{
    signalled_raise(&desk->wake);
}

AlertSummary desk_summary(Desk *desk)
{
    pthread_mutex_lock(&desk->showing);
    AlertSummary summary = desk->summary;
    g_bytes_ref(summary.json);
    pthread_mutex_unlock(&desk->showing);
    summary.undelivered = webhooks_undelivered(desk->webhooks);
    return summary;
}

static cJSON *finish_action(Desk *desk, const Alert *alert)
{
    cJSON *json = alert ? alert_to_json(alert) : NULL;
    settle(desk);
    pthread_mutex_unlock(&desk->working);
    return json;
}

cJSON *desk_acknowledge(Desk *desk, int64_t id, const char *by)
{
    pthread_mutex_lock(&desk->working);
    return finish_action(desk, alert_board_acknowledge(desk->board, id, by, desk->time_s));
}

cJSON *desk_shelve(Desk *desk, int64_t id, const char *by, double duration_s)
{
    pthread_mutex_lock(&desk->working);
    double until_s = duration_s > 0 ? desk->time_s + duration_s : NAN;
    return finish_action(desk, alert_board_shelve(desk->board, id, by, until_s));
}
