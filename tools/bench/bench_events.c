/* From publishing a reading on the demo site until the last of 1,000 listeners has its estimate. */
#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/bench/live/live.h"

enum { LISTENERS = 1000, READINGS = 200, PATIENCE_MS = 60000, READ_BYTES = 1 << 16 };

/* It reads up to the mark of the awaited state, and then on to the end of that event. */
typedef struct {
    int socket;
    const char *sought; /* NULL once it has the whole event */
    GString *unread;
} Listener;

typedef struct {
    int poller;
    Listener listeners[LISTENERS];
} Audience;

static const char event_end[] = "\n\n";

static void look_through(Listener *listener)
{
    GString *unread = listener->unread;
    const char *at = unread->str;
    for (const char *found; listener->sought && (found = strstr(at, listener->sought)); at = found)
        listener->sought = listener->sought == event_end ? NULL : event_end;
    size_t left = unread->len - (size_t)(at - unread->str);
    size_t kept = listener->sought ? MIN(left, strlen(listener->sought)) : 0;
    g_string_erase(unread, 0, (gssize)(unread->len - kept));
}

static bool take_news(Listener *listener, size_t *waiting, Error *error)
{
    char bytes[READ_BYTES];
    ssize_t size = read(listener->socket, bytes, sizeof bytes);
    if (size <= 0)
        return error_set(error, "an event stream ended");
    if (listener->sought) {
        g_string_append_len(listener->unread, bytes, size);
        look_through(listener);
        *waiting -= !listener->sought;
    }
    return true;
}

static bool hear_all(Live *live, double time_s, void *context, Error *error)
{
    (void)live;
    Audience *audience = context;
    g_autofree char *mark = live_state_mark(time_s);
    for (size_t i = 0; i < LISTENERS; i++)
        audience->listeners[i].sought = mark;
    for (size_t waiting = LISTENERS; waiting;) {
        struct epoll_event ready[LISTENERS];
        int count = epoll_wait(audience->poller, ready, LISTENERS, PATIENCE_MS);
        if (count <= 0)
            return error_set(error, "the event streams fell silent");
        for (int i = 0; i < count; i++)
            if (!take_news(ready[i].data.ptr, &waiting, error))
                return false;
    }
    return true;
}

static bool join(const Live *live, int poller, Listener *listener, Error *error)
{
    static const char request[] = "GET /v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n";
    guint64 port = g_ascii_strtoull(strrchr(live->stage.http_url, ':') + 1, NULL, 10);
    struct sockaddr_in address = {AF_INET, htons((uint16_t)port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    *listener = (Listener){socket(AF_INET, SOCK_STREAM, 0), .unread = g_string_new(NULL)};
    struct epoll_event interest = {EPOLLIN, {.ptr = listener}};
    return (connect(listener->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
            write(listener->socket, request, strlen(request)) > 0 &&
            epoll_ctl(poller, EPOLL_CTL_ADD, listener->socket, &interest) == 0) ||
           error_set(error, "a listener cannot connect: %s", g_strerror(errno));
}

/* The listeners last as long as the benchmark's process. */
bool events_benchmark(Error *error)
{
    static Audience audience;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    g_auto(Live) live = {0};
    if (!live_open_demo(&live, error))
        return false;
    audience.poller = epoll_create1(0);
    for (size_t i = 0; i < LISTENERS; i++)
        if (!join(&live, audience.poller, &audience.listeners[i], error))
            return false;
    return hear_all(&live, live.time_s, &audience, error) &&
           live_report_delays(&live, READINGS, hear_all, &audience,
                              (Figure){"reading published to 1,000 event streams", .at_most = 100},
                              error);
}
