/* The handlers behind the route table in api.c. A request's context is the Api. */
#pragma once

#include "daemon/api/api.h"
#include "daemon/http.h"

struct Api {
    Daemon *daemon;
    Http *http;
    Bulletin *bulletin; /* the newest; NULL until recovery has ended. For the loop's thread only */
};

static inline Api *api_of(const Request *request)
{
    return request->context;
}

Handler get_state, get_forecast, get_sensors; /* these need a bulletin */
Handler get_readiness, get_metrics, get_page;
