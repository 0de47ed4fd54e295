#include "daemon/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

enum {
    SPARE_CONNECTIONS = 64, /* room for newcomers while the idlest are being closed */
    SWEEP_EVERY_MS = 1000,
    STALLED_AFTER_S = 60, /* a client that stops reading its answer */
    MAX_HELD_BYTES = 16 * HTTP_MAX_BODY_BYTES,
    MAX_DEFERRED = 256,
};

struct Http {
    uv_loop_t *loop;
    struct MHD_Daemon *server;
    uv_poll_t poll;
    uv_timer_t timer;
    Handler *handler;
    void *context;
    char *url;
    GQueue awaited; /* Peers that owe a request, the longest first */
    size_t peers, deferred, held_bytes, open_handles;
    bool stopping;
};

typedef struct {
    GList node; /* its data is set while it is among the awaited */
    int socket;
    uint64_t since_ms;
} Peer;

typedef struct {
    Request request; /* first, so that a Request is its Exchange */
    Http *http;
    struct MHD_Connection *connection;
    unsigned status;
    struct MHD_Response *response;
    uv_work_t job;
    Handler *work;
} Exchange;

static void await_request(Http *http, Peer *peer, bool awaited)
{
    if (peer->node.data)
        g_queue_unlink(&http->awaited, &peer->node);
    peer->node.data = awaited ? peer : NULL;
    peer->since_ms = uv_now(http->loop);
    if (awaited)
        g_queue_push_tail_link(&http->awaited, &peer->node);
}

static void hang_up_on_idlest(Http *http)
{
    Peer *peer = http->awaited.head->data;
    shutdown(peer->socket, SHUT_RDWR);
    await_request(http, peer, false);
}

static Peer *peer_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **slot,
                          enum MHD_ConnectionNotificationCode event)
{
    Http *http = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        await_request(http, *slot, false);
        g_free(*slot);
        http->peers--;
        return;
    }
    if (++http->peers > HTTP_MAX_CONNECTIONS && http->awaited.head)
        hang_up_on_idlest(http);
    Peer *peer = *slot = g_new0(Peer, 1);
    peer->socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    await_request(http, peer, true);
}

static void on_timer(uv_timer_t *timer);

static void serve(Http *http)
{
    while (http->awaited.head &&
           ((Peer *)http->awaited.head->data)->since_ms + HTTP_REQUEST_WITHIN_S * (uint64_t)1000 <
               uv_now(http->loop))
        hang_up_on_idlest(http);
    MHD_run(http->server);
    MHD_UNSIGNED_LONG_LONG timeout_ms = SWEEP_EVERY_MS;
    MHD_get_timeout(http->server, &timeout_ms);
    /* A timer that keeps asking for 0 ms starves the loop's I/O. */
    uv_timer_start(&http->timer, on_timer, CLAMP(timeout_ms, 1, SWEEP_EVERY_MS), 0);
}

static void on_timer(uv_timer_t *timer)
{
    serve(timer->data);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    serve(poll->data);
}

static Exchange *begin_exchange(Http *http, struct MHD_Connection *connection, const char *method,
                                const char *path)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){
        {method, path, g_byte_array_new(), http->context}, http, .connection = connection};
    const char *length = request_header(&exchange->request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length && g_ascii_strtoull(length, NULL, 10) > HTTP_MAX_BODY_BYTES)
        request_refuse(&exchange->request, MHD_HTTP_CONTENT_TOO_LARGE,
                       "the body is larger than the limit of %d bytes", HTTP_MAX_BODY_BYTES);
    return exchange;
}

/* No answer can be given in the middle of a body, so one that grows too large is cut off. */
static bool take_body(Exchange *exchange, const char *bytes, size_t *size)
{
    GByteArray *body = exchange->request.body;
    if (body->len + *size > HTTP_MAX_BODY_BYTES || exchange->http->held_bytes > MAX_HELD_BYTES)
        return false;
    g_byte_array_append(body, (const guint8 *)bytes, (guint)*size);
    exchange->http->held_bytes += *size;
    *size = 0;
    return true;
}

/* Called once for the headers, once for each piece of the body, and then until it is answered. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *bytes, size_t *size, void **slot)
{
    (void)version;
    Http *http = context;
    Exchange *exchange = *slot;
    if (!exchange) {
        exchange = *slot = begin_exchange(http, connection, method, path);
    } else if (*size) {
        return take_body(exchange, bytes, size) ? MHD_YES : MHD_NO;
    } else if (!exchange->response) {
        await_request(http, peer_of(connection), false);
        http->handler(&exchange->request);
        if (exchange->work)
            return MHD_YES;
    }
    return exchange->response ? MHD_queue_response(connection, exchange->status, exchange->response)
                              : MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **slot,
                         enum MHD_RequestTerminationCode reason)
{
    (void)reason;
    Http *http = context;
    Exchange *exchange = *slot;
    await_request(http, peer_of(connection), true);
    if (!exchange)
        return;
    http->held_bytes -= exchange->request.body->len;
    g_byte_array_unref(exchange->request.body);
    MHD_destroy_response(exchange->response);
    g_free(exchange);
    *slot = NULL;
}

static char *url_of(int socket)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(socket, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return g_strdup_printf(address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
                           port);
}

static int listen_at(const struct sockaddr *address, Error *error)
{
    socklen_t size =
        address->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    int listener = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, address, size) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    error_format(error, "listen: %s", g_strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

Http *http_start(uv_loop_t *loop, const struct sockaddr *address, Handler *handler, void *context,
                 Error *error)
{
    int listener = listen_at(address, error);
    if (listener < 0)
        return NULL;
    Http *http = g_new(Http, 1);
    *http = (Http){loop, .handler = handler, .context = context, .open_handles = 2};
    /* clang-format off */
    http->server = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(HTTP_MAX_CONNECTIONS + SPARE_CONNECTIONS),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)STALLED_AFTER_S,
        MHD_OPTION_END);
    /* clang-format on */
    if (!http->server) {
        error_format(error, "the HTTP server could not start");
        g_free(http);
        return NULL;
    }
    http->url = url_of(listener);
    uv_poll_init(loop, &http->poll,
                 MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &http->timer);
    http->poll.data = http->timer.data = http;
    uv_poll_start(&http->poll, UV_READABLE, on_readable);
    return http;
}

static void on_closed(uv_handle_t *handle)
{
    Http *http = handle->data;
    if (--http->open_handles)
        return;
    MHD_stop_daemon(http->server);
    g_free(http->url);
    g_free(http);
}

static void close_if_drained(Http *http)
{
    if (!http->stopping || http->deferred)
        return;
    uv_close((uv_handle_t *)&http->poll, on_closed);
    uv_close((uv_handle_t *)&http->timer, on_closed);
}

void http_stop(Http *http)
{
    http->stopping = true;
    close_if_drained(http);
}

const char *http_url(const Http *http)
{
    return http->url;
}

const char *request_query(const Request *request, const char *key)
{
    return MHD_lookup_connection_value(((const Exchange *)request)->connection,
                                       MHD_GET_ARGUMENT_KIND, key);
}

const char *request_header(const Request *request, const char *name)
{
    return MHD_lookup_connection_value(((const Exchange *)request)->connection, MHD_HEADER_KIND,
                                       name);
}

static void release_bytes(void *bytes)
{
    g_bytes_unref(bytes);
}

void request_answer(Request *request, unsigned status, const char *type, GBytes *body)
{
    Exchange *exchange = (Exchange *)request;
    exchange->status = status;
    exchange->response = MHD_create_response_from_buffer_with_free_callback_cls(
        g_bytes_get_size(body), (void *)g_bytes_get_data(body, NULL), release_bytes,
        g_bytes_ref(body));
    request_add_header(request, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    request_add_header(request, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
}

void request_answer_text(Request *request, unsigned status, const char *type, char *text)
{
    g_autoptr(GBytes) body = g_bytes_new_take(text, strlen(text));
    request_answer(request, status, type, body);
}

void request_answer_json(Request *request, unsigned status, const cJSON *json)
{
    request_answer_text(request, status, "application/json", cJSON_PrintUnformatted(json));
}

void request_refuse(Request *request, unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *detail = g_utf8_make_valid(text, -1);
    g_autoptr(cJSON) problem = cJSON_CreateObject();
    cJSON_AddStringToObject(problem, "title", MHD_get_reason_phrase_for(status));
    cJSON_AddNumberToObject(problem, "status", status);
    cJSON_AddStringToObject(problem, "detail", detail);
    request_answer_text(request, status, "application/problem+json",
                        cJSON_PrintUnformatted(problem));
}

void request_add_header(Request *request, const char *name, const char *value)
{
    MHD_add_response_header(((Exchange *)request)->response, name, value);
}

static void do_work(uv_work_t *job)
{
    Exchange *exchange = job->data;
    exchange->work(&exchange->request);
}

static void after_work(uv_work_t *job, int status)
{
    (void)status;
    Exchange *exchange = job->data;
    Http *http = exchange->http;
    MHD_resume_connection(exchange->connection);
    serve(http);
    http->deferred--;
    close_if_drained(http);
}

void request_defer(Request *request, Handler *work)
{
    Exchange *exchange = (Exchange *)request;
    Http *http = exchange->http;
    if (http->stopping || http->deferred >= MAX_DEFERRED) {
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "too busy; try again shortly");
        return;
    }
    http->deferred++;
    exchange->work = work;
    exchange->job.data = exchange;
    MHD_suspend_connection(exchange->connection);
    uv_queue_work(http->loop, &exchange->job, do_work, after_work);
}
