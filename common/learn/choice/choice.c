#include "learn/choice/choice.h"

#include <math.h>

#define SECTION "choice"

Choice *choice_create(void)
{
    return g_new0(Choice, 1);
}

void choice_free(Choice *choice)
{
    if (!choice)
        return;
    ARRAY_EACH (place, &choice->places)
        g_free(place->id);
    ARRAY_CLEAR(&choice->places);
    lifts_clear(&choice->lifts);
    ARRAY_EACH (network, &choice->networks)
        network_clear(network);
    ARRAY_CLEAR(&choice->networks);
    g_free(choice);
}

double choice_attraction(const Place *place)
{
    return isnan(place->attraction) ? 1 : place->attraction;
}

bool choice_is_in(const Model *model)
{
    return model_section(model, SECTION) != NULL;
}

void choice_save(const Choice *choice, Model *model)
{
    cJSON *section = model_new_section(model, SECTION);
    cJSON_AddStringToObject(section, "kind", choice_kind_name(choice->networks.items[0].kind));
    cJSON_AddNumberToObject(section, "travel_s", choice->travel_s);
    cJSON_AddNumberToObject(section, "visit_s", choice->visit_s);
    cJSON_AddNumberToObject(section, "profiles", (double)choice->lifts.profile_count);
    cJSON *places = cJSON_AddArrayToObject(section, "places");
    ARRAY_EACH (place, &choice->places) {
        cJSON *item = json_append_object(places);
        cJSON_AddStringToObject(item, "id", place->id);
        cJSON_AddNumberToObject(item, "stops", place->stops);
        cJSON_AddNumberToObject(item, "attraction", place->attraction);
    }
    if (choice->budgeted)
        budget_write(&choice->budget, cJSON_AddObjectToObject(section, "budget"));
    lifts_write(&choice->lifts, cJSON_AddObjectToObject(section, "lifts"));
    cJSON *networks = cJSON_AddArrayToObject(section, "networks");
    ARRAY_EACH (network, &choice->networks)
        network_write(network, json_append_object(networks));
}

static bool read_places(Choice *choice, const cJSON *section, Error *error)
{
    const cJSON *list = NULL;
    const cJSON *item = NULL;
    if (!json_get_array(section, "places", &list, error))
        return false;
    cJSON_ArrayForEach (item, list) {
        const char *id = "";
        KnownPlace place = {.attraction = 1};
        if (!json_require(item, "id", error) || !json_get_text(item, "id", &id, error) ||
            !json_get_number(item, "stops", 0, 1e15, &place.stops, error) ||
            !json_get_number(item, "attraction", 0, 1e9, &place.attraction, error))
            return error_prefix(error, "places[%zu]", choice->places.count);
        place.id = g_strdup(id);
        ARRAY_PUSH(&choice->places, place);
    }
    return true;
}

static bool read_networks(Choice *choice, ChoiceKind kind, const cJSON *list, Error *error)
{
    int count = cJSON_GetArraySize(list);
    if (count < 1 || count > CHOICE_MAX_NETWORKS)
        return error_set(error, "\"networks\" must list 1 to %d networks", CHOICE_MAX_NETWORKS);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list) {
        ARRAY_PUSH(&choice->networks, network_create(kind, choice->lifts.profile_count));
        if (!network_read(&ARRAY_LAST(&choice->networks), item, error))
            return false;
    }
    return true;
}

static bool read_section(Choice *choice, const cJSON *section, Error *error)
{
    const char *name = "";
    ChoiceKind kind = CHOICE_LOGIT;
    double profiles = 1;
    choice->travel_s = choice->visit_s = 1;
    choice->budgeted = json_member(section, "budget") != NULL;
    if (!json_get_text(section, "kind", &name, error) || !choice_kind_parse(name, &kind, error) ||
        !json_get_number(section, "travel_s", 1, TIME_MAX_S, &choice->travel_s, error) ||
        !json_get_number(section, "visit_s", 1, TIME_MAX_S, &choice->visit_s, error) ||
        !json_get_number(section, "profiles", 1, CHOICE_MAX_PROFILES, &profiles, error) ||
        !read_places(choice, section, error))
        return false;
    choice->lifts = lifts_create((size_t)profiles);
    return lifts_read(&choice->lifts, json_member(section, "lifts"), error) &&
           read_networks(choice, kind, json_member(section, "networks"), error) &&
           (!choice->budgeted ||
            budget_read(&choice->budget, json_member(section, "budget"), error));
}

Choice *choice_load(const Model *model, Error *error)
{
    if (!choice_is_in(model)) {
        error_set(error, "holds no choice model; `throng fit` learns one from --visits, --tracks "
                         "or --sequences");
        return NULL;
    }
    g_autoptr(Choice) choice = choice_create();
    if (read_section(choice, model_section(model, SECTION), error))
        return g_steal_pointer(&choice);
    error_prefix(error, "\"" SECTION "\"");
    return NULL;
}
