/*
 * A preset is a `source` with blanks, for one kind of device. The build embeds the files of
 * config/presets; a site can also name a file of its own.
 */
#pragma once

#include "base/json.h"

/*
 * A copy of `source`, completed by the preset that it names, if any, with the preset's parameters
 * filled in and taken out. A preset's file name starts at `folder`.
 */
cJSON *preset_apply(const cJSON *source, const char *folder, Error *error);

/* The built-in presets by name, or NULL past the last. */
const char *preset_name(size_t index);
cJSON *preset_load(const char *name, const char *folder, Error *error);
