#include "learn/drift.h"

#define MAX_SD 3

bool drift_read(const cJSON *object, const char *key, Drift *drift, Error *error)
{
    if (!json_member(object, key))
        return true;
    float pair[2];
    if (!json_get_floats(object, key, pair, 2, error))
        return false;
    *drift = (Drift){pair[0], pair[1]};
    return (drift->sd >= 0 && drift->sd <= MAX_SD && drift->time_s > 0) ||
           error_set(error, "\"%s\" must be [sd, time_s], with sd from 0 to %d", key, MAX_SD);
}

void drift_write(cJSON *object, const char *key, Drift drift)
{
    json_add_floats(object, key, (float[]){drift.sd, drift.time_s}, 2);
}
