#include "tools/throng/import_counts.h"

#include "tools/throng/file_flags.h"

static bool import_for_site(char **paths, const char *site_path, const FileOptions *options,
                            Error *error)
{
    g_autoptr(Site) site = site_load(site_path, error);
    g_auto(Observations) counts = {0};
    if (!site)
        return false;
    for (; *paths; paths++)
        if (!files_read_observations(*paths, site, options, &counts, error))
            return false;
    files_write_all(stdout, site, &counts);
    return true;
}

static bool import_as_named(char **paths, const FileOptions *options, Error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_auto(Observations) counts = {0};
    for (; *paths; paths++)
        if (!files_read_counts(*paths, options, names, &counts, error))
            return false;
    puts("time,sensor,value");
    ARRAY_EACH (count, &counts.list) {
        printf("%s,", time_format(count->time_s).text);
        table_write_text(stdout, names->pdata[count->sensor]);
        printf(",%.10g\n", count->value);
    }
    return true;
}

static Status run(const Command *command, char **words, Error *error)
{
    g_autofree char *site_path = NULL;
    g_auto(FileFlags) files = {0};
    const GOptionEntry entries[] = {
        OPTION("site", FILENAME, &site_path, "SITE",
               "Match the file's names to this site's sensors, and use its time zone"),
        G_OPTION_ENTRY_NULL};
    g_auto(GStrv) paths = command_parse(
        command, words, OPTION_TABLES(entries, file_flags_entries(&files)), 1, G_MAXUINT, error);
    if (!paths)
        return STATUS_WRONG_CALL;
    bool imported = site_path ? import_for_site(paths, site_path, &files.options, error)
                              : import_as_named(paths, &files.options, error);
    return imported ? STATUS_OK : STATUS_FAILED;
}

const Command import_counts_command = {
    .name = "import counts",
    .arguments = "FILE...",
    .summary = "Print long or wide CSV files of counts as time,sensor,value",
    .example = "throng import counts april.csv --timezone Australia/Melbourne > counts.csv",
    .run = run,
};
