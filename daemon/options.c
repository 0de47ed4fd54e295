#include "daemon/options.h"

#include <string.h>

#include "base/text_file.h"

enum { FILE_MAX_BYTES = 1 << 20 };

static char *key_of(const GOptionEntry *entry)
{
    return g_strdelimit(g_strdup(entry->long_name), "-", '_');
}

static const GOptionEntry *find_entry(const OptionGroup *group, const char *key, Error *error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const GOptionEntry *entry = group->entries; entry->long_name; entry++) {
        g_autofree char *name = key_of(entry);
        if (strcmp(name, key) == 0)
            return entry;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", name);
    }
    error_format(error, "unknown key \"%s\" in [%s]; the keys there are %s", key, group->name,
                 known->str);
    return NULL;
}

static const OptionGroup *find_group(const OptionGroup *groups, const char *name, Error *error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (; groups->name; groups++) {
        if (strcmp(groups->name, name) == 0)
            return groups;
        g_string_append_printf(known, "%s[%s]", known->len ? ", " : "", groups->name);
    }
    error_format(error, "unknown group [%s]; the groups are %s", name, known->str);
    return NULL;
}

/* People put quotes round a value and a comment after it, and a key file would keep both. */
static char *value_of(GKeyFile *file, const char *group, const char *key)
{
    g_autofree char *text = g_strstrip(g_key_file_get_value(file, group, key, NULL));
    const char *closing = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    if (closing)
        return g_strndup(text + 1, (size_t)(closing - text - 1));
    char *end = text;
    while (*end && !(strchr("#;", *end) && (end == text || g_ascii_isspace(end[-1]))))
        end++;
    return g_strchomp(g_strndup(text, (size_t)(end - text)));
}

static bool read_group(GKeyFile *file, const char *folder, const OptionGroup *group, Error *error)
{
    g_auto(GStrv) keys = g_key_file_get_keys(file, group->name, NULL, NULL);
    for (char **key = keys; *key; key++) {
        const GOptionEntry *entry = find_entry(group, *key, error);
        if (!entry)
            return false;
        if (g_strv_contains((const char *const *)key + 1, *key))
            return error_set(error, "\"%s\" is given twice in [%s]", *key, group->name);
        g_autofree char *value = value_of(file, group->name, *key);
        if (!*value)
            return error_set(error, "\"%s\" in [%s] has no value", *key, group->name);
        char **option = entry->arg_data;
        if (!*option)
            *option = entry->arg == G_OPTION_ARG_FILENAME ? g_canonicalize_filename(value, folder)
                                                          : g_steal_pointer(&value);
    }
    return true;
}

static bool read_groups(const char *text, const char *folder, const OptionGroup *groups,
                        Error *error)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_autoptr(GError) failure = NULL;
    /* Without the flag, a key such as "site[2]" is taken for a translation and passed over. */
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS,
                                   &failure))
        return error_set(error, "%s", failure->message);
    g_auto(GStrv) names = g_key_file_get_groups(file, NULL);
    for (char **name = names; *name; name++) {
        const OptionGroup *group = find_group(groups, *name, error);
        if (!group || !read_group(file, folder, group, error))
            return false;
    }
    return true;
}

bool options_read_file(const char *path, const OptionGroup *groups, Error *error)
{
    g_autofree char *text = text_file_read(path, FILE_MAX_BYTES, error);
    if (!text)
        return false;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    return read_groups(text, folder, groups, error) || error_prefix(error, "%s", path);
}
