#include "daemon/signalled.h"

#include <math.h>
#include <stdint.h>
#include <time.h>

void signalled_raise(Signalled *flag)
{
    pthread_mutex_lock(&flag->lock);
    flag->raised = true;
    pthread_cond_signal(&flag->changed);
    pthread_mutex_unlock(&flag->lock);
}

void signalled_wait(Signalled *flag, double until_s)
{
    until_s = fmin(fmax(until_s, 0), INT32_MAX);
    struct timespec deadline = {(time_t)until_s, (long)(fmod(until_s, 1) * 1e9)};
    pthread_mutex_lock(&flag->lock);
    int result = 0;
    while (!flag->raised && result == 0)
        result = pthread_cond_clockwait(&flag->changed, &flag->lock, CLOCK_MONOTONIC, &deadline);
    flag->raised = false;
    pthread_mutex_unlock(&flag->lock);
}
