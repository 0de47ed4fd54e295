/* The built throngd, on a free loopback port, and an HTTP client for it. */
#pragma once

#include "tests/support/broker.h"

typedef struct {
    TestProcess process;
    const char *database;
    char *url;   /* changes with each start */
    char *flags; /* may be replaced between starts */
} TestDaemon;

/*
 * Starts it with these flags and a database of its own, and waits until it serves, which is
 * before it is ready. A later --db or --listen among the flags is not allowed.
 */
TestDaemon *test_daemon(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Stops it if it runs. */
void test_daemon_free(TestDaemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestDaemon, test_daemon_free)

/* Fails the test unless it ends cleanly, with nothing leaked. */
void test_daemon_stop(TestDaemon *daemon);
void test_daemon_kill(TestDaemon *daemon);
void test_daemon_start(TestDaemon *daemon);

void test_await_ready(TestDaemon *daemon);
/* Until this run of it has taken that many MQTT messages, and its state reflects them. */
void test_await_messages(TestDaemon *daemon, double count);

/* Runs throngd with just these flags until it ends by itself. */
Outcome test_throngd(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct {
    long status;
    char *headers, *body;
} Reply;

/* `body` may be NULL, and so may `headers`, a list of "Name: value" that ends in NULL. */
Reply test_request(TestDaemon *daemon, const char *method, const char *path, const char *body,
                   const char *const *headers);
void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

/* Whether a GET has that status, and `part` in its body. */
bool test_answers(TestDaemon *daemon, const char *path, long status, const char *part);
/* Fails the test unless the status is 200. */
cJSON *test_get_json(TestDaemon *daemon, const char *path);
/* A series such as "readings_total" or "findings_total{cause=\"malformed\"}"; NAN if absent. */
double test_metric(TestDaemon *daemon, const char *series);

/* Runs SQL on a database, and gives the first value of its first row; NAN if there is none. */
double test_sql(const char *database, const char *format, ...) G_GNUC_PRINTF(2, 3);
