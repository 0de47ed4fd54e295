#include "base/json.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/file.h"
#include "base/time.h"

/* cJSON writes a global error record on every parse. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

static bool fail_at(const char *text, const char *at, const char *cause, Error *error)
{
    size_t line = 1;
    const char *line_start = text;
    for (const char *c = text; c < at; c++)
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    return error_set(error, "line %zu, column %td: %s", line, at - line_start + 1, cause);
}

/* cJSON ends a string at \u0000 or at a malformed \u, so that two different ids become one. */
static const char *find_cutting_escape(const char *text, const char *end)
{
    for (const char *c = text; c < end && (c = memchr(c, '\\', (size_t)(end - c)));) {
        if (end - c < 6)
            return NULL;
        if (c[1] == 'u') {
            bool hex = g_ascii_isxdigit(c[2]) && g_ascii_isxdigit(c[3]) && g_ascii_isxdigit(c[4]) &&
                       g_ascii_isxdigit(c[5]);
            if (!hex || memcmp(c + 2, "0000", 4) == 0)
                return c;
        }
        c += 2;
    }
    return NULL;
}

static bool check_text(const char *text, size_t length, Error *error)
{
    if (length == 0)
        return error_set(error, "empty, where JSON was expected");
    const char *bad = NULL;
    if (!g_utf8_validate_len(text, length, &bad))
        return fail_at(text, bad, "not UTF-8 text", error);
    bad = find_cutting_escape(text, text + length);
    return !bad || fail_at(text, bad, "a \\u escape that is malformed or NUL", error);
}

cJSON *json_parse(const char *text, size_t length, Error *error)
{
    if (!check_text(text, length, error))
        return NULL;

    const char *end = text;
    pthread_mutex_lock(&parser_lock);
    g_autoptr(cJSON) root = cJSON_ParseWithLengthOpts(text, length, &end, false);
    pthread_mutex_unlock(&parser_lock);

    while (root && end < text + length && g_ascii_isspace(*end))
        end++;
    if (!root || end < text + length) {
        fail_at(text, end, "not valid JSON", error);
        return NULL;
    }
    return g_steal_pointer(&root);
}

cJSON *json_load(const char *path, Error *error)
{
    g_autoptr(GBytes) bytes = file_read(path, JSON_FILE_MAX_BYTES, error);
    if (!bytes)
        return NULL;
    cJSON *root = json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    if (!root)
        error_prefix(error, "%s", path);
    return root;
}

bool json_check_keys(const cJSON *object, const char *const *known, Error *error)
{
    if (!cJSON_IsObject(object))
        return error_set(error, "must be an object, in { }");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, object) {
        if (!g_strv_contains(known, item->string)) {
            g_autofree char *list = g_strjoinv(", ", (char **)known);
            return error_set(error, "unknown key \"%s\"; the keys here are %s", item->string, list);
        }
        if (cJSON_GetObjectItemCaseSensitive(object, item->string) != item)
            return error_set(error, "\"%s\" is given twice", item->string);
    }
    return true;
}

const cJSON *json_member(const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(item) ? NULL : item;
}

bool json_require(const cJSON *object, const char *key, Error *error)
{
    return json_member(object, key) || error_set(error, "\"%s\" is missing", key);
}

bool json_get_bool(const cJSON *object, const char *key, bool *value, Error *error)
{
    const cJSON *item = json_member(object, key);
    if (item && !cJSON_IsBool(item))
        return error_set(error, "\"%s\" must be true or false", key);
    if (item)
        *value = cJSON_IsTrue(item);
    return true;
}

bool json_get_text(const cJSON *object, const char *key, const char **value, Error *error)
{
    const cJSON *item = json_member(object, key);
    if (item && !cJSON_IsString(item))
        return error_set(error, "\"%s\" must be text, in quotes", key);
    if (item)
        *value = item->valuestring;
    return true;
}

bool json_get_array(const cJSON *object, const char *key, const cJSON **value, Error *error)
{
    const cJSON *item = json_member(object, key);
    if (item && !cJSON_IsArray(item))
        return error_set(error, "\"%s\" must be a list, in [ ]", key);
    if (item)
        *value = item;
    return true;
}

bool json_get_number(const cJSON *object, const char *key, double least, double most, double *value,
                     Error *error)
{
    const cJSON *item = json_member(object, key);
    if (!item)
        return true;
    if (!cJSON_IsNumber(item) || !isfinite(item->valuedouble))
        return error_set(error, "\"%s\" must be a number", key);
    if (item->valuedouble < least || item->valuedouble > most)
        return error_set(error, "\"%s\" is %g, but must be from %g to %g", key, item->valuedouble,
                         least, most);
    *value = item->valuedouble;
    return true;
}

bool json_get_floats(const cJSON *object, const char *key, float *values, size_t count,
                     Error *error)
{
    const cJSON *list = json_member(object, key);
    if (!cJSON_IsArray(list) || (size_t)cJSON_GetArraySize(list) != count)
        return error_set(error, "\"%s\" must be a list of %zu numbers", key, count);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        if (!cJSON_IsNumber(item) || !(fabs(item->valuedouble) <= G_MAXFLOAT))
            return error_set(error, "\"%s\" must hold only numbers", key);
        *values++ = (float)item->valuedouble;
    }
    return true;
}

void json_add_floats(cJSON *object, const char *key, const float *values, size_t count)
{
    cJSON *list = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < count; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof text, "%.6g", values[i]);
        cJSON_AddItemToArray(list, cJSON_CreateNumber(g_ascii_strtod(text, NULL)));
    }
}

void json_add_rounded(cJSON *object, const char *key, double value)
{
    cJSON_AddNumberToObject(object, key, round(value * 100) / 100 + 0.0);
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_add_time(cJSON *object, const char *key, double time_s)
{
    json_add_text(object, key, isnan(time_s) ? NULL : time_format(time_s).text);
}

void json_add_day(cJSON *object, const char *key, int32_t day)
{
    TimeText midnight = time_format((double)day * DAY_S);
    json_add_text(object, key, g_strdelimit(midnight.text, "T", '\0'));
}

GBytes *json_to_bytes(const cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);
    return g_bytes_new_take(text, strlen(text));
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}
