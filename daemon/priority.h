/*
 * Who goes first when the processors are all busy. Taking in readings and answering requests are
 * quick and cannot wait, so their threads keep the process's priority, and the rest give way.
 */
#pragma once

#include <sys/resource.h>
#include <unistd.h>

/*
 * Niceness, beyond the process's own. Beside a busy neighbour these get a quarter and a tenth of a
 * processor. At 19 it would be a seventieth, and someone is waiting for each of them.
 */
typedef enum { PRIORITY_TWIN = 5, PRIORITY_FORECASTS = 10 } Priority;

/* For the calling thread, and those that it goes on to start. */
static inline void priority_lower(Priority priority)
{
    setpriority(PRIO_PROCESS, (id_t)gettid(),
                getpriority(PRIO_PROCESS, (id_t)getpid()) + (int)priority);
}
