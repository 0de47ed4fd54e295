#include "feed/selector.h"

#include <math.h>
#include <string.h>

#include "base/number.h"

enum { MAX_STEPS = 32 };

static void add_key(SelectorPath *path, const char *key)
{
    bool first = path->origin == FROM_RECORD && !path->steps.count;
    if (first && (strcmp(key, "$") == 0 || strcmp(key, "$topic") == 0)) {
        path->origin = key[1] ? FROM_TOPIC : FROM_MESSAGE;
        return;
    }
    guint64 index = 0;
    bool numeric = g_ascii_string_to_unsigned(key, 10, 0, G_MAXINT, &index, NULL);
    ARRAY_PUSH(&path->steps, (SelectorStep){g_strdup(key), numeric ? (int)index : -1, NULL});
}

static bool add_step(SelectorPath *path, const cJSON *step, Error *error)
{
    if (cJSON_IsObject(step)) {
        ARRAY_PUSH(&path->steps, (SelectorStep){NULL, -1, step});
    } else if (cJSON_IsString(step)) {
        add_key(path, step->valuestring);
    } else if (cJSON_IsNumber(step)) {
        g_autofree char *index = g_strdup_printf("%d", step->valueint);
        add_key(path, index);
    } else {
        return error_set(error, "a step must be a key, an index or an object to match");
    }
    return true;
}

static bool add_path(Selector *selector, const cJSON *description, Error *error)
{
    ARRAY_PUSH(&selector->paths, (SelectorPath){0});
    SelectorPath *path = &ARRAY_LAST(&selector->paths);
    if (cJSON_IsString(description)) {
        g_auto(GStrv) keys = g_strsplit(description->valuestring, ".", 0);
        for (char **key = keys; *key; key++)
            add_key(path, *key);
    } else if (!cJSON_IsArray(description)) {
        return error_set(error, "must be a path such as \"a.b\", or a list of steps");
    }
    const cJSON *step = NULL;
    cJSON_ArrayForEach (step, description)
        if (!add_step(path, step, error))
            return false;
    if (path->origin == FROM_TOPIC && path->steps.count &&
        (path->steps.count > 1 || path->steps.items[0].index < 0))
        return error_set(error, "only the number of a level may follow \"$topic\"");
    return path->steps.count <= MAX_STEPS || error_set(error, "has over %d steps", MAX_STEPS);
}

bool selector_read(Selector *selector, const cJSON *description, Error *error)
{
    if (!cJSON_IsObject(description))
        return !description || add_path(selector, description, error);
    if (!json_check_keys(description, JSON_KEYS("first", "all"), error))
        return false;
    const cJSON *paths = description->child;
    if (!cJSON_IsArray(paths) || paths->next)
        return error_set(error, "needs either \"first\" or \"all\", with a list of paths");
    selector->all = strcmp(paths->string, "all") == 0;
    const cJSON *path = NULL;
    cJSON_ArrayForEach (path, paths)
        if (!add_path(selector, path, error))
            return false;
    return true;
}

void selector_clear(Selector *selector)
{
    ARRAY_EACH (path, &selector->paths) {
        ARRAY_EACH (step, &path->steps)
            g_free(step->key);
        ARRAY_CLEAR(&path->steps);
    }
    ARRAY_CLEAR(&selector->paths);
}

static bool as_number(const cJSON *item, double *number)
{
    *number = cJSON_GetNumberValue(item);
    return isfinite(*number) || (cJSON_IsString(item) && number_parse(item->valuestring, number));
}

static bool matches(const cJSON *pattern, const cJSON *item)
{
    const cJSON *part = NULL;
    if (cJSON_IsString(pattern) && strcmp(pattern->valuestring, "*") == 0)
        return true;
    if (cJSON_IsArray(item) && !cJSON_IsArray(pattern)) {
        cJSON_ArrayForEach (part, item)
            if (matches(pattern, part))
                return true;
        return false;
    }
    if (cJSON_IsObject(pattern)) {
        cJSON_ArrayForEach (part, pattern)
            if (!matches(part, json_member(item, part->string)))
                return false;
        return true;
    }
    double wanted = 0, found = 0;
    if (cJSON_IsNumber(pattern) || cJSON_IsNumber(item))
        return as_number(pattern, &wanted) && as_number(item, &found) && wanted == found;
    return cJSON_Compare(pattern, item, true);
}

typedef struct {
    const SelectorPath *path;
    SelectorVisit *visit;
    void *context;
} Walk;

static size_t walk(const Walk *how, size_t done, const cJSON *item)
{
    if (!item || cJSON_IsNull(item))
        return 0;
    const SelectorStep *step = done < how->path->steps.count ? &how->path->steps.items[done] : NULL;
    if (cJSON_IsArray(item)) {
        if (step && step->index >= 0)
            return walk(how, done + 1, cJSON_GetArrayItem(item, step->index));
        size_t found = 0;
        const cJSON *element = NULL;
        cJSON_ArrayForEach (element, item)
            found += walk(how, done, element);
        return found;
    }
    if (!step) {
        how->visit(item, how->context);
        return 1;
    }
    if (step->key)
        return walk(how, done + 1, json_member(item, step->key));
    return matches(step->pattern, item) ? walk(how, done + 1, item) : 0;
}

static size_t follow(const SelectorPath *path, Scope scope, SelectorVisit *visit, void *context)
{
    const cJSON *start = path->origin == FROM_MESSAGE ? scope.message : scope.record;
    return path->origin == FROM_TOPIC ? 0 : walk(&(Walk){path, visit, context}, 0, start);
}

size_t selector_each(const Selector *selector, Scope scope, SelectorVisit *visit, void *context)
{
    size_t found = 0;
    ARRAY_EACH (path, &selector->paths)
        if (selector->all || !found)
            found += follow(path, scope, visit, context);
    return found;
}

static void keep_unwrapped(const cJSON *item, void *context)
{
    while (cJSON_IsObject(item) && (cJSON_GetObjectItemCaseSensitive(item, "value") ||
                                    cJSON_GetObjectItemCaseSensitive(item, "@value")))
        item =
            json_member(item, "value") ? json_member(item, "value") : json_member(item, "@value");
    *(const cJSON **)context = item;
}

static Found find_one(const SelectorPath *path, Scope scope, const cJSON **item)
{
    *item = NULL;
    size_t count = follow(path, scope, keep_unwrapped, (void *)item);
    return count > 1 ? FOUND_UNUSABLE : *item ? FOUND : FOUND_NOTHING;
}

Found selector_number(const Selector *selector, Scope scope, double *number)
{
    Found result = FOUND_NOTHING;
    ARRAY_EACH (path, &selector->paths) {
        const cJSON *item = NULL;
        double part = 0;
        Found found = find_one(path, scope, &item);
        if (found == FOUND_NOTHING ||
            (cJSON_IsString(item) && number_is_missing(item->valuestring)))
            continue;
        if (found == FOUND_UNUSABLE || !as_number(item, &part))
            return FOUND_UNUSABLE;
        *number = result == FOUND ? *number + part : part;
        result = FOUND;
        if (!selector->all)
            break;
    }
    return result;
}

static Found append_topic(const SelectorPath *path, const char *topic, GString *text)
{
    if (!path->steps.count) {
        g_string_append(text, topic);
        return FOUND;
    }
    for (int level = 0; level < path->steps.items[0].index; level++) {
        topic = strchr(topic, '/');
        if (!topic++)
            return FOUND_NOTHING;
    }
    g_string_append_len(text, topic, (gssize)strcspn(topic, "/"));
    return FOUND;
}

static Found append_text(const SelectorPath *path, Scope scope, GString *text)
{
    if (path->origin == FROM_TOPIC)
        return append_topic(path, scope.topic, text);
    const cJSON *item = NULL;
    Found found = find_one(path, scope, &item);
    if (found != FOUND)
        return found;
    if (cJSON_IsString(item))
        g_string_append(text, item->valuestring);
    else if (cJSON_IsNumber(item))
        g_string_append_printf(text, "%.17g", item->valuedouble);
    else if (cJSON_IsBool(item))
        g_string_append(text, cJSON_IsTrue(item) ? "true" : "false");
    else
        return FOUND_UNUSABLE;
    return FOUND;
}

Found selector_text(const Selector *selector, Scope scope, GString *text)
{
    g_string_truncate(text, 0);
    Found found = FOUND_NOTHING;
    ARRAY_EACH (path, &selector->paths) {
        if (found == FOUND)
            g_string_append_c(text, '/');
        found = append_text(path, scope, text);
        if (selector->all ? found != FOUND : found != FOUND_NOTHING)
            break;
    }
    return found;
}
