/* The twin's present: its state, its forecasts and its sensors. */
#include <string.h>

#include "daemon/api/routes.h"

void get_state(Request *request)
{
    request_answer(request, 200, "application/json", api_of(request)->bulletin->state_json);
}

static cJSON *heading(const Bulletin *bulletin)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "site", bulletin->setup->site->id);
    json_add_time(json, "time", bulletin->estimate.time_s);
    return json;
}

void get_forecast(Request *request)
{
    const Bulletin *bulletin = api_of(request)->bulletin;
    g_autoptr(cJSON) json = heading(bulletin);
    cJSON *list = cJSON_AddArrayToObject(json, "forecasts");
    ARRAY_EACH (forecast, &bulletin->forecasts)
        cJSON_AddItemToArray(list, cJSON_CreateRaw((*forecast)->full_json));
    cJSON_AddRawToObject(json, "scores", bulletin->scores_json);
    request_answer_json(request, 200, json);
}

static cJSON *add_sensor(cJSON *list, const Sensor *sensor, const SensorReport *report)
{
    cJSON *json = json_append_object(list);
    cJSON_AddStringToObject(json, "id", sensor->id);
    cJSON_AddStringToObject(json, "name", sensor->name);
    cJSON_AddStringToObject(json, "kind", sensor_kind_name(sensor->kind));
    cJSON_AddNumberToObject(json, "interval_s", sensor->interval_s);
    cJSON_AddStringToObject(json, "state", sensor_state_name(report->health.state));
    json_add_rounded(json, "trust", report->health.trust);
    json_add_time(json, "last_time", report->health.last_time_s);
    json_add_rounded(json, "last_value", report->health.last_value);
    cJSON_AddNumberToObject(json, "readings", (double)report->health.readings);
    cJSON_AddNumberToObject(json, "rejected", (double)report->health.rejected);
    cJSON_AddBoolToObject(json, "offline", report->feed.offline);
    cJSON_AddBoolToObject(json, "clock_fault", report->feed.clock_fault);
    json_add_rounded(json, "clock_skew_s", report->feed.skew_s);
    cJSON_AddNumberToObject(json, "resets", (double)report->feed.resets);
    return json;
}

void get_sensors(Request *request)
{
    const Bulletin *bulletin = api_of(request)->bulletin;
    const Site *site = bulletin->setup->site;
    g_autoptr(cJSON) json = heading(bulletin);
    cJSON *list = cJSON_AddArrayToObject(json, "sensors");
    g_autofree cJSON **items = g_new(cJSON *, site->sensors.count);
    for (size_t i = 0; i < site->sensors.count; i++)
        items[i] = add_sensor(list, &site->sensors.items[i], &bulletin->sensors[i]);
    ARRAY_EACH (row, &bulletin->estimate.rows)
        if (row->kind == SUBJECT_SENSOR)
            json_add_spread(cJSON_AddObjectToObject(items[row->index], row->quantity), row);
    request_answer_json(request, 200, json);
}
