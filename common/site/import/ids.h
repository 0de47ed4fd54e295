/* Makes ids out of names. */
#pragma once

#include <glib.h>

/* Lower case, without accents, and with hyphens between its words. Perhaps empty. */
char *ids_slug(const char *name);

/* The ids that are taken among things of one kind. Free it with g_hash_table_unref. */
GHashTable *ids_create(const char *reserved);
void ids_take(GHashTable *taken, const char *id);

/* Takes an id made from `name`, which may be NULL, or else from `fallback`. `taken` owns it. */
const char *ids_make(GHashTable *taken, const char *name, const char *fallback);
