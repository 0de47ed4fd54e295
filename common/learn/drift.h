/*
 * How a quantity wanders from its usual value: by `sd`, forgetting a departure over `time_s` (an
 * Ornstein-Uhlenbeck process). For rates and factors the quantity is the logarithm.
 */
#pragma once

#include "base/json.h"

typedef struct {
    float sd, time_s;
} Drift;

/* In a model file a drift is [sd, time_s]. An absent key leaves `drift` as it was. */
bool drift_read(const cJSON *object, const char *key, Drift *drift, Error *error);
void drift_write(cJSON *object, const char *key, Drift drift);
