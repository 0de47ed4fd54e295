#include "tests/support/daemon.h"

#include <curl/curl.h>
#include <math.h>
#include <signal.h>
#include <sqlite3.h>

#define SERVING "serving "

TestDaemon *test_daemon(const char *format, ...)
{
    static unsigned count;
    TestDaemon *daemon = g_new0(TestDaemon, 1);
    g_autofree char *name = g_strdup_printf("site-%u.db", count++);
    daemon->database = test_path(name);
    TEST_FORMAT(flags, format);
    daemon->flags = g_steal_pointer(&flags);
    test_daemon_start(daemon);
    return daemon;
}

void test_daemon_start(TestDaemon *daemon)
{
    g_autofree char *line =
        g_strdup_printf("%s --db %s --listen 127.0.0.1:0 %s", test_program("throngd"),
                        daemon->database, daemon->flags);
    test_process_start(&daemon->process, line);
    AWAIT(test_process_has_logged(&daemon->process, SERVING));
    g_autofree char *log = test_process_log(&daemon->process);
    const char *url = strstr(log, SERVING) + strlen(SERVING);
    g_free(daemon->url);
    daemon->url = g_strndup(url, strcspn(url, " \n"));
}

void test_daemon_stop(TestDaemon *daemon)
{
    ck_assert_int_eq(test_process_end(&daemon->process, SIGTERM), 0);
}

void test_daemon_kill(TestDaemon *daemon)
{
    test_process_end(&daemon->process, SIGKILL);
}

void test_daemon_free(TestDaemon *daemon)
{
    if (daemon->process.pid)
        test_daemon_stop(daemon);
    g_free(daemon->url);
    g_free(daemon->flags);
    g_free(daemon);
}

void test_await_ready(TestDaemon *daemon)
{
    AWAIT(test_answers(daemon, "/readyz", 200, ""));
}

void test_await_messages(TestDaemon *daemon, double count)
{
    AWAIT(test_metric(daemon, "messages_total") >= count);
    AWAIT(test_metric(daemon, "backlog_readings") == 0);
}

Outcome test_throngd(const char *format, ...)
{
    TEST_FORMAT(flags, format);
    return test_run("%s %s", test_program("throngd"), flags);
}

static size_t append(char *bytes, size_t size, size_t count, void *text)
{
    g_string_append_len(text, bytes, (gssize)(size * count));
    return size * count;
}

Reply test_request(TestDaemon *daemon, const char *method, const char *path, const char *body,
                   const char *const *headers)
{
    g_autofree char *url = g_strconcat(daemon->url, path, NULL);
    GString *head = g_string_new(NULL), *content = g_string_new(NULL);
    struct curl_slist *list = NULL;
    for (; headers && *headers; headers++)
        list = curl_slist_append(list, *headers);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TEST_AWAIT_S);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)(strcmp(method, "HEAD") == 0));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
    if (body)
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, content);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, head);
    CURLcode result = curl_easy_perform(curl);
    Reply reply = {0, g_string_free(head, false), g_string_free(content, false)};
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(list);
    if (result != CURLE_OK)
        ck_abort_msg("%s %s: %s; the daemon said: %.2000s", method, path,
                     curl_easy_strerror(result), test_process_log(&daemon->process));
    return reply;
}

void reply_clear(Reply *reply)
{
    g_clear_pointer(&reply->headers, g_free);
    g_clear_pointer(&reply->body, g_free);
}

bool test_answers(TestDaemon *daemon, const char *path, long status, const char *part)
{
    g_auto(Reply) reply = test_request(daemon, "GET", path, NULL, NULL);
    return reply.status == status && strstr(reply.body, part);
}

cJSON *test_get_json(TestDaemon *daemon, const char *path)
{
    g_auto(Reply) reply = test_request(daemon, "GET", path, NULL, NULL);
    ck_assert_msg(reply.status == 200, "%s: %ld %.500s", path, reply.status, reply.body);
    Error error;
    cJSON *json = json_parse(reply.body, strlen(reply.body), &error);
    ck_assert_ok(json, &error);
    return json;
}

double test_metric(TestDaemon *daemon, const char *series)
{
    g_auto(Reply) reply = test_request(daemon, "GET", "/metrics", NULL, NULL);
    g_autofree char *start = g_strdup_printf("\nthrong_%s ", series);
    const char *line = strstr(reply.body, start);
    return line ? g_ascii_strtod(line + strlen(start), NULL) : NAN;
}

static int keep_first(void *context, int columns, char **values, char **names)
{
    (void)columns, (void)names;
    double *value = context;
    if (isnan(*value) && values[0])
        *value = g_ascii_strtod(values[0], NULL);
    return 0;
}

double test_sql(const char *database, const char *format, ...)
{
    TEST_FORMAT(sql, format);
    sqlite3 *connection = NULL;
    double value = NAN;
    int mode = g_str_has_prefix(sql, "SELECT") ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
    ck_assert_int_eq(sqlite3_open_v2(database, &connection, mode, NULL), SQLITE_OK);
    sqlite3_busy_timeout(connection, TEST_AWAIT_S * 1000);
    ck_assert_msg(sqlite3_exec(connection, sql, keep_first, &value, NULL) == SQLITE_OK, "%s: %s",
                  sql, sqlite3_errmsg(connection));
    sqlite3_close(connection);
    return value;
}
