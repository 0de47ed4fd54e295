#include "daemon/status.h"

#include <string.h>

void status_init(Status *status, void (*on_news)(void *context), void *context)
{
    pthread_mutex_init(&status->lock, NULL);
    status->on_news = on_news;
    status->context = context;
}

void status_announce(Status *status)
{
    status->on_news(status->context);
}

/* Returns whether that was a change. */
static bool set_reason(Status *status, Trouble trouble, const char *reason)
{
    pthread_mutex_lock(&status->lock);
    bool changed = strcmp(status->troubles[trouble].message, reason) != 0;
    if (changed)
        error_format(&status->troubles[trouble], "%s", reason);
    pthread_mutex_unlock(&status->lock);
    if (changed)
        status_announce(status);
    return changed;
}

void status_raise(Status *status, Trouble trouble, const char *reason)
{
    if (set_reason(status, trouble, reason))
        log_limited(&status->trouble_limits[trouble], "%s", reason);
}

void status_raise_quietly(Status *status, Trouble trouble, const char *reason)
{
    set_reason(status, trouble, reason);
}

bool status_clear(Status *status, Trouble trouble)
{
    return set_reason(status, trouble, "");
}

bool status_has(Status *status, Trouble trouble, Error *reason)
{
    pthread_mutex_lock(&status->lock);
    bool raised = status->troubles[trouble].message[0];
    if (raised && reason)
        *reason = status->troubles[trouble];
    pthread_mutex_unlock(&status->lock);
    return raised;
}

bool status_is_ready(Status *status, Error *reason)
{
    for (Trouble trouble = 0; trouble < TROUBLE_KINDS; trouble++)
        if (status_has(status, trouble, reason))
            return false;
    return true;
}

void status_report_findings(Status *status, const Findings *findings)
{
    ARRAY_EACH (finding, findings) {
        status->findings[finding->kind]++;
        if (!finding_is_routine(finding->kind))
            log_limited(&status->finding_limits[finding->kind], "%s", finding->text.message);
    }
}
