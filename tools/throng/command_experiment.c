#include <stdio.h>

#include "tools/throng/studies/study.h"

static Status run(const Command *command, char **words, Error *error)
{
    g_autofree char *name = NULL;
    gboolean list = false;
    int runs = 0, threads = 0;
    gint64 seed = 0;
    const GOptionEntry entries[] = {
        OPTION("study", STRING, &name, "NAME", "Repeat a published experiment"),
        OPTION("studies", NONE, &list, NULL, "List the studies"),
        OPTION("runs", INT, &runs, "N", "Repetitions of each setting"),
        OPTION("seed", INT64, &seed, "N", "The seed of the random numbers (default 0)"),
        OPTION("threads", INT, &threads, "N", "Threads (default: one per processor)"),
        {0},
    };
    g_auto(GStrv) paths = command_parse(command, words, OPTION_TABLES(entries), 0, 0, error);
    if (!paths)
        return STATUS_WRONG_CALL;
    for (const Study *const *study = studies; list && *study; study++)
        printf("%-12s %s\n", (*study)->name, (*study)->summary);
    if (list)
        return STATUS_OK;
    const Study *study = study_find(name ? name : "", error);
    if (!study)
        return STATUS_WRONG_CALL;
    g_autoptr(Pool) pool = pool_create((size_t)MAX(threads, 0));
    StudyOptions options = {(size_t)MAX(runs, 0), (uint64_t)seed, pool};
    return study->run(&options, error) ? STATUS_OK : STATUS_FAILED;
}

const Command experiment_command = {
    .name = "experiment",
    .arguments = "--study NAME",
    .summary = "Repeat a published experiment",
    .example = "throng experiment --study street --runs 5",
    .run = run,
};
