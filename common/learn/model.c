#include "learn/model.h"

#include <string.h>

#include "base/file.h"

#define FORMAT_NAME "throng-model"

Model *model_create(const Site *site)
{
    Model *model = g_new(Model, 1);
    model->document = cJSON_CreateObject();
    cJSON_AddStringToObject(model->document, "format", FORMAT_NAME);
    cJSON_AddNumberToObject(model->document, "version", MODEL_FORMAT_VERSION);
    cJSON_AddStringToObject(model->document, "site", site->id);
    cJSON_AddStringToObject(model->document, "model", site->model);
    return model;
}

static bool check_heading(const cJSON *document, const Site *site, Error *error)
{
    if (g_strcmp0(cJSON_GetStringValue(json_member(document, "format")), FORMAT_NAME) != 0)
        return error_set(error, "not a model file; `throng fit` writes one");
    double version = 0;
    const char *site_id = "";
    const char *kind = "";
    if (!json_require(document, "version", error) ||
        !json_get_number(document, "version", 1, G_MAXINT, &version, error) ||
        !json_get_text(document, "site", &site_id, error) ||
        !json_get_text(document, "model", &kind, error))
        return false;
    if (version > MODEL_FORMAT_VERSION)
        return error_set(error, "written by a newer Throng (format %g; this one reads up to %d)",
                         version, MODEL_FORMAT_VERSION);
    if (strcmp(site_id, site->id) != 0 || strcmp(kind, site->model) != 0)
        return error_set(error, "fitted for the %s \"%s\", not the %s \"%s\"", kind, site_id,
                         site->model, site->id);
    return true;
}

Model *model_from_json(cJSON *document, const Site *site, Error *error)
{
    g_autoptr(Model) model = g_new(Model, 1);
    model->document = document;
    return check_heading(document, site, error) ? g_steal_pointer(&model) : NULL;
}

Model *model_load(const char *path, const Site *site, Error *error)
{
    cJSON *document = json_load(path, error);
    if (!document)
        return NULL;
    Model *model = model_from_json(document, site, error);
    if (!model)
        error_prefix(error, "%s", path);
    return model;
}

bool model_save(const Model *model, const char *path, Error *error)
{
    g_autofree char *text = cJSON_Print(model->document);
    return file_write(path, text, strlen(text), error);
}

void model_free(Model *model)
{
    if (model)
        cJSON_Delete(model->document);
    g_free(model);
}

const cJSON *model_section(const Model *model, const char *name)
{
    return model ? json_member(model->document, name) : NULL;
}

cJSON *model_new_section(Model *model, const char *name)
{
    cJSON_DeleteItemFromObjectCaseSensitive(model->document, name);
    return cJSON_AddObjectToObject(model->document, name);
}
