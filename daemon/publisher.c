#include "daemon/publisher.h"

#include <mqtt_protocol.h>
#include <pthread.h>
#include <string.h>

#include "daemon/clock.h"
#include "daemon/link.h"
#include "daemon/log.h"

enum { MAX_QUEUED = 1000 };

/* Zones are a message each, so they go out less often than the state may. */
#define ZONES_EVERY_S 0.2

typedef struct {
    char *topic, *payload;
    int id; /* of its packet on this connection; 0 if it has not been sent on it */
} Letter;

struct Publisher {
    char *prefix, *status_topic;
    Link *link;
    LogLimit warnings;

    pthread_mutex_t lock; /* for the rest */
    Bulletin *bulletin;
    bool state_sent, zones_sent;
    double zones_sent_s;
    Setup *zones_setup;   /* whose zones the broker holds */
    GHashTable *retained; /* Letters by topic */
    GQueue queued;        /* Letters */
};

static Letter *letter_create(const char *topic, const char *payload)
{
    return g_memdup2(&(Letter){g_strdup(topic), g_strdup(payload), 0}, sizeof(Letter));
}

static void letter_free(void *letter)
{
    g_free(((Letter *)letter)->topic);
    g_free(((Letter *)letter)->payload);
    g_free(letter);
}

/* Returns the packet's id, or -1 if it cannot be sent. */
static int publish(Publisher *publisher, struct mosquitto *client, const char *topic,
                   const char *payload, int qos, bool retain)
{
    int id = 0;
    int result = mosquitto_publish(client, &id, topic, (int)strlen(payload), payload, qos, retain);
    if (result == MOSQ_ERR_SUCCESS)
        return id;
    log_limited(&publisher->warnings, "cannot publish %s: %s", topic, mosquitto_strerror(result));
    return -1;
}

static void publish_zone(Publisher *publisher, struct mosquitto *client, const char *id,
                         const char *payload)
{
    g_autofree char *topic = g_strconcat(publisher->prefix, "zones/", id, NULL);
    publish(publisher, client, topic, payload, 0, true);
}

static void publish_zones(Publisher *publisher, struct mosquitto *client)
{
    const Bulletin *bulletin = publisher->bulletin;
    const Site *site = bulletin->setup->site;
    if (publisher->zones_setup && publisher->zones_setup != bulletin->setup)
        ARRAY_EACH (old, &publisher->zones_setup->site->zones)
            if (site_find_zone(site, old->id) == SITE_NONE)
                publish_zone(publisher, client, old->id, "");
    setup_unref(publisher->zones_setup);
    publisher->zones_setup = setup_ref(bulletin->setup);

    for (uint32_t zone = 0; zone < site->zones.count; zone++) {
        g_autoptr(cJSON) json = bulletin_zone_json(bulletin, zone);
        cJSON_AddStringToObject(json, "time", time_format(bulletin->estimate.time_s).text);
        g_autofree char *payload = cJSON_PrintUnformatted(json);
        publish_zone(publisher, client, site->zones.items[zone].id, payload);
    }
    publisher->zones_sent = true;
    publisher->zones_sent_s = steady_clock_s();
}

static void publish_bulletin(Publisher *publisher, struct mosquitto *client)
{
    if (!publisher->state_sent) {
        g_autofree char *topic = g_strconcat(publisher->prefix, "state", NULL);
        publish(publisher, client, topic, g_bytes_get_data(publisher->bulletin->state_json, NULL),
                0, true);
        publisher->state_sent = true;
    }
    if (!publisher->zones_sent && steady_clock_s() >= publisher->zones_sent_s + ZONES_EVERY_S)
        publish_zones(publisher, client);
}

static void publish_letters(Publisher *publisher, struct mosquitto *client)
{
    GHashTableIter each;
    Letter *letter = NULL;
    g_hash_table_iter_init(&each, publisher->retained);
    while (g_hash_table_iter_next(&each, NULL, (void **)&letter))
        if (!letter->id)
            letter->id = publish(publisher, client, letter->topic, letter->payload, 0, true);
    for (GList *node = publisher->queued.head; node; node = node->next) {
        letter = node->data;
        if (!letter->id)
            letter->id = publish(publisher, client, letter->topic, letter->payload, 1, false);
    }
}

static bool tend(struct mosquitto *client, void *context, Error *error)
{
    (void)error;
    Publisher *publisher = context;
    if (mosquitto_want_write(client))
        return true;
    pthread_mutex_lock(&publisher->lock);
    publish_letters(publisher, client);
    if (publisher->bulletin)
        publish_bulletin(publisher, client);
    pthread_mutex_unlock(&publisher->lock);
    return true;
}

static void mark_unsent(void *letter, void *context)
{
    (void)context;
    ((Letter *)letter)->id = 0;
}

static void on_connect(struct mosquitto *client, void *context)
{
    (void)client;
    Publisher *publisher = context;
    pthread_mutex_lock(&publisher->lock);
    publisher->state_sent = publisher->zones_sent = false;
    g_autoptr(GList) retained = g_hash_table_get_values(publisher->retained);
    g_list_foreach(retained, mark_unsent, NULL);
    g_queue_foreach(&publisher->queued, mark_unsent, NULL);
    pthread_mutex_unlock(&publisher->lock);
}

/* The subscriber, which uses the same broker, says why. */
static void on_loss(const char *reason, void *context)
{
    (void)reason, (void)context;
}

static void on_published(int id, int outcome, void *context)
{
    Publisher *publisher = context;
    pthread_mutex_lock(&publisher->lock);
    for (GList *node = publisher->queued.head; node; node = node->next) {
        Letter *letter = node->data;
        if (letter->id != id)
            continue;
        if (outcome >= MQTT_RC_UNSPECIFIED)
            log_limited(&publisher->warnings, "the broker refused %s: %s", letter->topic,
                        mosquitto_reason_string(outcome));
        letter_free(letter);
        g_queue_delete_link(&publisher->queued, node);
        break;
    }
    pthread_mutex_unlock(&publisher->lock);
}

Publisher *publisher_start(const Broker *broker, const char *site_id)
{
    Publisher *publisher = g_new(Publisher, 1);
    *publisher = (Publisher){
        .prefix = g_strdup_printf("throng/%s/", site_id),
        .status_topic = g_strdup_printf("throng/%s/status", site_id),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .retained = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, letter_free),
    };
    Letter *online = letter_create(publisher->status_topic, "online");
    g_hash_table_replace(publisher->retained, online->topic, online);
    publisher->link = link_start(broker, (LinkOptions){.will_topic = publisher->status_topic,
                                                       .will = "offline",
                                                       .context = publisher,
                                                       .on_connect = on_connect,
                                                       .on_loss = on_loss,
                                                       .tend = tend,
                                                       .on_published = on_published});
    return publisher;
}

void publisher_stop(Publisher *publisher)
{
    if (!publisher)
        return;
    link_stop(publisher->link);
    g_queue_clear_full(&publisher->queued, letter_free);
    g_hash_table_unref(publisher->retained);
    bulletin_unref(publisher->bulletin);
    setup_unref(publisher->zones_setup);
    g_free(publisher->prefix);
    g_free(publisher->status_topic);
    g_free(publisher);
}

void publisher_show(Publisher *publisher, const Bulletin *bulletin)
{
    if (!publisher || !bulletin_has_estimate(bulletin))
        return;
    pthread_mutex_lock(&publisher->lock);
    bulletin_unref(publisher->bulletin);
    publisher->bulletin = bulletin_ref(bulletin);
    publisher->state_sent = publisher->zones_sent = false;
    pthread_mutex_unlock(&publisher->lock);
    link_wake(publisher->link);
}

void publisher_retain(Publisher *publisher, const char *topic, const char *payload)
{
    if (!publisher)
        return;
    pthread_mutex_lock(&publisher->lock);
    const Letter *held = g_hash_table_lookup(publisher->retained, topic);
    if (!held || strcmp(held->payload, payload) != 0) {
        Letter *letter = letter_create(topic, payload);
        g_hash_table_replace(publisher->retained, letter->topic, letter);
        link_wake(publisher->link);
    }
    pthread_mutex_unlock(&publisher->lock);
}

void publisher_send(Publisher *publisher, const char *topic, const char *payload)
{
    if (!publisher)
        return;
    pthread_mutex_lock(&publisher->lock);
    g_queue_push_tail(&publisher->queued, letter_create(topic, payload));
    if (publisher->queued.length > MAX_QUEUED) {
        log_limited(&publisher->warnings, "the broker is away, and a message for it was dropped");
        letter_free(g_queue_pop_head(&publisher->queued));
    }
    pthread_mutex_unlock(&publisher->lock);
    link_wake(publisher->link);
}
