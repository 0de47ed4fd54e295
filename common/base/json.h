/*
 * Strict reading of JSON, over cJSON. Parsing refuses what cJSON would silently alter: invalid
 * UTF-8, NUL characters and trailing text. Any thread may parse.
 *
 * The getters read one key of an object. Where the key is absent or null they leave `*value` as
 * it was, so a caller sets the default first. Their errors name the key.
 */
#pragma once

#include <cjson/cJSON.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

enum { JSON_FILE_MAX_BYTES = 256 << 20 };

/* `text` need not end in a NUL. */
cJSON *json_parse(const char *text, size_t length, Error *error);
cJSON *json_load(const char *path, Error *error);

/* Fails unless `object` is an object whose keys are all among `known`, once each. */
bool json_check_keys(const cJSON *object, const char *const *known, Error *error);
#define JSON_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NULL where the key is absent or null, or `object` is NULL. */
const cJSON *json_member(const cJSON *object, const char *key);

bool json_require(const cJSON *object, const char *key, Error *error);
bool json_get_bool(const cJSON *object, const char *key, bool *value, Error *error);
bool json_get_text(const cJSON *object, const char *key, const char **value, Error *error);
bool json_get_array(const cJSON *object, const char *key, const cJSON **value, Error *error);
bool json_get_number(const cJSON *object, const char *key, double least, double most, double *value,
                     Error *error);

/* A list of exactly `count` finite numbers, which must be there. */
bool json_get_floats(const cJSON *object, const char *key, float *values, size_t count,
                     Error *error);

/* Adds a list of numbers, each to the six digits that a float holds. */
void json_add_floats(cJSON *object, const char *key, const float *values, size_t count);

/* Adds a number to two decimals, as estimates are shown; null if it is not finite. */
void json_add_rounded(cJSON *object, const char *key, double value);

/* Adds null for NULL. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* Adds an RFC 3339 time, or null for NAN. */
void json_add_time(cJSON *object, const char *key, double time_s);

/* Adds days since 1970 as YYYY-MM-DD. */
void json_add_day(cJSON *object, const char *key, int32_t day);

/* Without white space, and with a NUL after its end. */
GBytes *json_to_bytes(const cJSON *json);

/* Appends an empty object to `array` and returns it. */
cJSON *json_append_object(cJSON *array);
