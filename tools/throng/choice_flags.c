#include "tools/throng/choice_flags.h"

#include "tools/throng/file_flags.h"

static bool load_chooser(ChoiceFlags *flags, const char *site_path, const char *model_path,
                         Error *error)
{
    flags->site = site_load(site_path, error);
    g_autoptr(Model) model = flags->site ? model_load(model_path, flags->site, error) : NULL;
    if (!model)
        return false;
    flags->choice = choice_load(model, error);
    if (!flags->choice)
        return error_prefix(error, "%s", model_path);
    flags->routes = routes_create(flags->site, NULL);
    flags->chooser = chooser_create(flags->choice, flags->site, flags->routes, NULL);
    return true;
}

Status choice_flags_load(ChoiceFlags *flags, const Command *command, char **words,
                         const GOptionEntry *own, Error *error)
{
    g_autofree char *model_path = NULL;
    g_autofree char *visits_path = NULL;
    const GOptionEntry entries[] = {
        OPTION("model", FILENAME, &model_path, "FILE", "What `throng fit` learnt"),
        OPTION("visits", FILENAME, &visits_path, "FILE", "Stops: visitor,place,arrive,leave"),
        {0},
    };
    g_auto(FileFlags) files = {0};
    g_auto(GStrv) arguments = command_parse(
        command, words, OPTION_TABLES(entries, file_flags_entries(&files), own), 1, 1, error);
    if (!arguments)
        return STATUS_WRONG_CALL;
    if (!model_path || !visits_path) {
        error_set(error, "%s is missing", model_path ? "--visits" : "--model");
        return STATUS_WRONG_CALL;
    }
    return load_chooser(flags, arguments[0], model_path, error) &&
                   files_read_visits(visits_path, flags->site, &files.options, &flags->visits,
                                     error)
               ? STATUS_OK
               : STATUS_FAILED;
}

void choice_flags_clear(ChoiceFlags *flags)
{
    visits_clear(&flags->visits);
    chooser_free(flags->chooser);
    choice_free(flags->choice);
    routes_free(flags->routes);
    site_free(flags->site);
}
