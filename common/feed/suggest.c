#include "feed/suggest.h"

#include <string.h>

#include "feed/preset.h"

/* Finds the parameters of a preset's topic, such as {zone}, in a real topic. */
static bool match_topic(const char *pattern, const char *topic, cJSON *source)
{
    g_autoptr(GString) expression = g_string_new("^");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *c = pattern; *c; c++) {
        if (*c == '{') {
            g_ptr_array_add(names, g_strndup(c + 1, strcspn(c + 1, "}")));
            c += strcspn(c, "}");
        }
        g_autofree char *literal = g_regex_escape_string(c, 1);
        g_string_append(expression, *c == '}'   ? "([^/]+)"
                                    : *c == '+' ? "[^/]*"
                                    : *c == '#' ? ".*"
                                                : literal);
    }
    g_autoptr(GRegex) regex = g_regex_new(g_string_append_c(expression, '$')->str, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, topic, 0, &match))
        return false;
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *value = g_match_info_fetch(match, (int)i + 1);
        cJSON_AddStringToObject(source, names->pdata[i], value);
    }
    return true;
}

static cJSON *site_with(const char *kind, const cJSON *source)
{
    static const char text[] = "{\"id\": \"trial\", \"places\": [{\"id\": \"p\", \"lat\": 1, "
                               "\"lon\": 1}], \"sensors\": [{\"id\": \"s\"}]}";
    Error impossible;
    cJSON *site = json_parse(text, strlen(text), &impossible);
    cJSON *sensor = cJSON_GetObjectItemCaseSensitive(site, "sensors")->child;
    cJSON_AddStringToObject(sensor, "kind", kind);
    if (strcmp(kind, "position") != 0)
        cJSON_AddStringToObject(sensor, "place", "p");
    cJSON_AddItemToObject(sensor, "source", cJSON_Duplicate(source, true));
    return site;
}

static bool yields_reading(const cJSON *source, const Message *message)
{
    static const char *const kinds[] = {"occupancy", "footfall", "position"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Error unsuited;
        g_autoptr(Site) site = site_from_json(site_with(kinds[i], source), ".", &unsuited);
        g_autoptr(Decoder) decoder = site ? decoder_create(site, NULL, &unsuited) : NULL;
        g_auto(Decoded) decoded = {0};
        if (decoder)
            decoder_read_message(decoder, message, &decoded);
        if (decoded.readings.count && decoded.readings.items[0].kind <= READING_POSITION)
            return true;
    }
    return false;
}

/* Tries anything at all, and then the example's value, for each parameter that is still open. */
static bool settle(cJSON *source, const cJSON *parameter, const cJSON *example,
                   const Message *message)
{
    if (!parameter)
        return yields_reading(source, message);
    const char *name = parameter->string;
    if (json_member(source, name) || json_member(parameter, "default"))
        return settle(source, parameter->next, example, message);
    for (int attempt = 0; attempt < 2; attempt++) {
        cJSON_AddItemToObject(source, name,
                              attempt ? cJSON_Duplicate(json_member(example, name), true)
                                      : cJSON_CreateString("*"));
        bool works = settle(source, parameter->next, example, message);
        cJSON_DeleteItemFromObjectCaseSensitive(source, name);
        if (works)
            return true;
    }
    return false;
}

/* Leaves out what is as the preset has it anyway, and describes what is still needed. */
static void tidy(cJSON *source, const cJSON *parameters)
{
    const cJSON *parameter = NULL;
    cJSON_ArrayForEach (parameter, parameters) {
        const cJSON *given = json_member(source, parameter->string);
        const cJSON *usual = json_member(parameter, "default");
        g_autofree char *blank =
            g_strdup_printf("<%s>", cJSON_GetStringValue(json_member(parameter, "about")));
        if (!given && !usual)
            cJSON_AddStringToObject(source, parameter->string, g_strdelimit(blank, "\"", '\''));
        else if (cJSON_Compare(given, usual, true) ||
                 g_strcmp0(cJSON_GetStringValue(usual), "+") == 0)
            cJSON_DeleteItemFromObjectCaseSensitive(source, parameter->string);
    }
}

static cJSON *try_preset(const char *name, const Message *message)
{
    Error impossible;
    g_autoptr(cJSON) preset = preset_load(name, NULL, &impossible);
    g_autoptr(cJSON) source = cJSON_CreateObject();
    cJSON_AddStringToObject(source, "preset", name);
    const char *pattern = cJSON_GetStringValue(json_member(json_member(preset, "source"), "topic"));
    if (!pattern)
        cJSON_AddStringToObject(source, "topic", message->topic);
    const cJSON *parameters = json_member(preset, "parameters");
    if ((pattern && !match_topic(pattern, message->topic, source)) ||
        !settle(source, parameters ? parameters->child : NULL,
                json_member(json_member(preset, "example"), "source"), message))
        return NULL;
    tidy(source, parameters);
    return g_steal_pointer(&source);
}

cJSON *suggest_sources(const Message *message)
{
    Message live = *message;
    live.retained = false;
    cJSON *sources = cJSON_CreateArray();
    for (size_t i = 0; preset_name(i) && g_utf8_validate(message->topic, -1, NULL); i++)
        cJSON_AddItemToArray(sources, try_preset(preset_name(i), &live));
    return sources;
}
