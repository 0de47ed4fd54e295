/*
 * An HTTP server on the libuv loop, over libmicrohttpd. It knows nothing of routes: it reads each
 * request whole, within limits of size and time, and gives it to one handler.
 */
#pragma once

#include <uv.h>

#include "base/json.h"

enum {
    HTTP_MAX_CONNECTIONS = 4096, /* past this, the one that has been idle longest is closed */
    HTTP_MAX_BODY_BYTES = 4 << 20,
    HTTP_REQUEST_WITHIN_S = 30, /* from the last answer on a connection to a whole new request */
};

typedef struct Http Http;

typedef struct {
    const char *method, *path; /* the path is unescaped, and has no query */
    GByteArray *body;
    void *context; /* that http_start was given */
} Request;

/* Before it returns, a handler must answer or defer. */
typedef void Handler(Request *request);

Http *http_start(uv_loop_t *loop, const struct sockaddr *address, Handler *handler, void *context,
                 Error *error);

/* Takes no more requests. It frees itself as the loop runs out, once deferred work has ended. */
void http_stop(Http *http);

/* Such as http://127.0.0.1:8080, with the port that was really given. */
const char *http_url(const Http *http);

/* NULL if it is not there. */
const char *request_query(const Request *request, const char *key);
const char *request_header(const Request *request, const char *name);

/* `body` is referenced, not copied. */
void request_answer(Request *request, unsigned status, const char *type, GBytes *body);
/* Takes `text` over. */
void request_answer_text(Request *request, unsigned status, const char *type, char *text);
void request_answer_json(Request *request, unsigned status, const cJSON *json);
/* application/problem+json. */
void request_refuse(Request *request, unsigned status, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* After the answer. */
void request_add_header(Request *request, const char *name, const char *value);

/* Has `work` answer on one of libuv's workers, where it may wait for the disk or the twin. */
void request_defer(Request *request, Handler *work);
