#include "store/handover.h"

#include <math.h>
#include <string.h>

static void add_model(cJSON *handover, const Twin *twin, const Model *model)
{
    Model *learnt = model_create(twin_sim(twin)->site);
    if (model) {
        cJSON_Delete(learnt->document);
        learnt->document = cJSON_Duplicate(model->document, true);
    }
    twin_remember(twin, learnt);
    cJSON_AddItemToObject(handover, "model", g_steal_pointer(&learnt->document));
    model_free(learnt);
}

cJSON *handover_create(const Twin *twin, const Model *model)
{
    const Site *site = twin_sim(twin)->site;
    cJSON *handover = cJSON_CreateObject();
    handover_set_time(handover, twin_time_s(twin));
    add_model(handover, twin, model);

    cJSON *out_of_service = cJSON_AddArrayToObject(handover, "out_of_service");
    for (uint32_t i = 0; i < site->sensors.count; i++)
        if (health_of_sensor(twin_health(twin), i).state == SENSOR_OUT_OF_SERVICE)
            cJSON_AddItemToArray(out_of_service, cJSON_CreateString(site->sensors.items[i].id));

    g_auto(Estimate) estimate = {0};
    twin_estimate(twin, DETAIL_INNER, &estimate);
    cJSON *people = cJSON_AddObjectToObject(handover, "people");
    ARRAY_EACH (row, &estimate.rows)
        if (row->kind == SUBJECT_PLACE && strcmp(row->quantity, "people") == 0)
            json_add_rounded(people, row->subject, row->mean);
    return handover;
}

static void add_head_count(Observations *counts, double time_s, uint32_t zone, double people)
{
    observations_add(
        counts,
        (Observation){.time_s = time_s, .sensor = SITE_NONE, .zone = zone, .value = people});
}

/* Adding up by place serves zones that are new, renamed or redrawn as well as those that stand. */
static void count_heads(const cJSON *people, const Site *site, double time_s, Observations *counts)
{
    g_autofree double *at = g_new0(double, site->places.count);
    double total = NAN;
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, people) {
        uint32_t place = site_find_place(site, item->string);
        if (place == SITE_NONE || !cJSON_IsNumber(item))
            continue;
        at[place] = item->valuedouble;
        total = fmax(total, 0) + at[place];
    }
    if (isnan(total))
        return;
    add_head_count(counts, time_s, SITE_NONE, total);
    for (uint32_t zone = 0; zone < site->zones.count; zone++) {
        double sum = 0;
        ARRAY_EACH (place, &site->zones.items[zone].places)
            sum += at[*place];
        add_head_count(counts, time_s, zone, sum);
    }
}

void handover_apply(const cJSON *handover, Twin *twin)
{
    const Site *site = twin_sim(twin)->site;
    const cJSON *id = NULL;
    cJSON_ArrayForEach (id, json_member(handover, "out_of_service")) {
        uint32_t sensor = cJSON_IsString(id) ? site_find_sensor(site, id->valuestring) : SITE_NONE;
        if (sensor != SITE_NONE)
            health_set_in_service(twin_health(twin), sensor, false);
    }
    double time_s = cJSON_GetNumberValue(json_member(handover, "time_s"));
    if (isnan(time_s))
        return;
    g_auto(Observations) counts = {0};
    count_heads(json_member(handover, "people"), site, time_s, &counts);
    twin_step(twin, time_s, counts.list.items, counts.list.count);
}

void handover_distrust(cJSON *handover, const cJSON *older)
{
    cJSON_DeleteItemFromObjectCaseSensitive(handover, "people");
    handover_forget_model(handover);
    if (json_member(older, "model"))
        cJSON_AddItemToObject(handover, "model",
                              cJSON_Duplicate(json_member(older, "model"), true));
}

void handover_forget_model(cJSON *handover)
{
    cJSON_DeleteItemFromObjectCaseSensitive(handover, "model");
}

void handover_set_time(cJSON *handover, double time_s)
{
    cJSON_DeleteItemFromObjectCaseSensitive(handover, "time_s");
    cJSON_AddNumberToObject(handover, "time_s", time_s);
}
