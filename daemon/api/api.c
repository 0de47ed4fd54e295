#include <arpa/inet.h>
#include <string.h>

#include "daemon/api/routes.h"

typedef struct {
    const char *method, *path;
    Handler *handler;
    bool needs_bulletin;
} Route;

static const Route routes[] = {
    {"GET", "/v1/state", get_state, true},     {"GET", "/v1/forecast", get_forecast, true},
    {"GET", "/v1/sensors", get_sensors, true}, {"GET", "/readyz", get_readiness, false},
    {"GET", "/metrics", get_metrics, false},   {"GET", "/", get_page, false},
};

static void dispatch(Request *request)
{
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    const Route *route = routes;
    while (route < routes + G_N_ELEMENTS(routes) && strcmp(route->path, request->path) != 0)
        route++;
    if (route == routes + G_N_ELEMENTS(routes)) {
        request_refuse(request, 404, "there is nothing at %s", request->path);
    } else if (strcmp(route->method, method) != 0) {
        request_refuse(request, 405, "%s takes %s", route->path, route->method);
        request_add_header(request, "Allow", route->method);
    } else if (route->needs_bulletin && !api_of(request)->bulletin) {
        request_refuse(request, 503, "the twin is being recovered");
    } else {
        route->handler(request);
    }
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

Api *api_start(Daemon *daemon, Error *error)
{
    const struct sockaddr *address = (const struct sockaddr *)&daemon->settings->listen;
    if (!is_loopback(address)) {
        error_format(error, "listen: only a loopback address is allowed");
        return NULL;
    }
    g_autofree Api *api = g_new0(Api, 1);
    api->daemon = daemon;
    api->http = http_start(daemon->loop, address, dispatch, api, error);
    if (!api->http)
        return NULL;
    log_info("serving %s", http_url(api->http));
    return g_steal_pointer(&api);
}

void api_stop(Api *api)
{
    http_stop(api->http);
}

void api_free(Api *api)
{
    if (api)
        bulletin_unref(api->bulletin);
    g_free(api);
}

void api_show(Api *api, const Bulletin *bulletin)
{
    bulletin_unref(api->bulletin);
    api->bulletin = bulletin_ref(bulletin);
}
