/*
 * The model file: what `throng fit` learnt, as versioned JSON. Each learner owns one top-level
 * section, refers to places and sensors by id so that it survives edits of the site, and falls
 * back on its defaults for whatever the section lacks. It holds aggregates only, never a visit.
 */
#pragma once

#include "site/site.h"

enum { MODEL_FORMAT_VERSION = 1 };

typedef struct {
    cJSON *document;
} Model;

Model *model_create(const Site *site);
Model *model_load(const char *path, const Site *site, Error *error);
/* Takes `document` over, also on failure. */
Model *model_from_json(cJSON *document, const Site *site, Error *error);
bool model_save(const Model *model, const char *path, Error *error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* NULL if there is no such section, or `model` is NULL. */
const cJSON *model_section(const Model *model, const char *name);

/* An empty section, in place of any of that name. */
cJSON *model_new_section(Model *model, const char *name);
