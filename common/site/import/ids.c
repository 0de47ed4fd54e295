#include "site/import/ids.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_SLUG_BYTES = 48 };

char *ids_slug(const char *name)
{
    g_autofree char *lower = g_utf8_strdown(name, -1);
    g_autofree char *composed = g_utf8_normalize(lower, -1, G_NORMALIZE_NFKC);
    GString *slug = g_string_new(NULL);
    bool between_words = false;
    for (const char *c = composed; *c && slug->len < MAX_SLUG_BYTES; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);
        if (!g_unichar_isalnum(letter) && !g_unichar_ismark(letter)) {
            between_words = slug->len > 0;
            continue;
        }
        g_autofree char *own = g_utf8_substring(c, 0, 1);
        g_autofree char *ascii = g_str_to_ascii(own, "C");
        g_string_append_printf(slug, "%s%s", between_words ? "-" : "",
                               g_ascii_isalnum(*ascii) ? ascii : own);
        between_words = false;
    }
    return g_string_free(slug, false);
}

/* Each id maps to the last number that was put after it. */
GHashTable *ids_create(const char *reserved)
{
    GHashTable *taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ids_take(taken, reserved);
    return taken;
}

void ids_take(GHashTable *taken, const char *id)
{
    g_hash_table_insert(taken, g_strdup(id), GUINT_TO_POINTER(1));
}

const char *ids_make(GHashTable *taken, const char *name, const char *fallback)
{
    g_autofree char *slug = ids_slug(name ? name : "");
    const char *stem = *slug ? slug : fallback;
    char *id = g_strdup(stem);
    while (g_hash_table_contains(taken, id)) {
        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(taken, stem)) + 1;
        g_hash_table_insert(taken, g_strdup(stem), GUINT_TO_POINTER(number));
        g_free(id);
        id = g_strdup_printf("%s-%u", stem, number);
    }
    g_hash_table_insert(taken, id, GUINT_TO_POINTER(1));
    return id;
}
