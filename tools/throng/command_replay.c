#include <math.h>

#include "tools/throng/command.h"
#include "tools/throng/estimate_table.h"
#include "tools/throng/file_flags.h"
#include "twin/replay.h"

#define MAX_HORIZON_S (7.0 * DAY_S)
#define LEAST_EVERY_S 0.1

typedef struct {
    Doubles horizons_s; /* ascending */
    Detail detail;
    Pool *pool;
    double first_s, last_s;
} Printer;

static bool print_estimates(const Twin *twin, void *context)
{
    const Printer *printer = context;
    double time_s = twin_time_s(twin);
    g_autoptr(Twin) forecast = NULL;
    g_auto(Estimate) estimate = {0};
    ARRAY_EACH (horizon_s, &printer->horizons_s) {
        if (*horizon_s > 0) {
            forecast = forecast ? forecast : twin_fork(twin, printer->pool);
            twin_step(forecast, time_s + *horizon_s, NULL, 0);
        }
        twin_estimate(forecast ? forecast : twin, printer->detail, &estimate);
        estimate_table_rows(stdout, time_s, &estimate);
    }
    command_progress("replaying",
                     (time_s - printer->first_s) / (printer->last_s - printer->first_s));
    return !ferror(stdout);
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static bool read_schedule(const char *every, const char *horizons, double *every_s,
                          Doubles *horizons_s, Error *error)
{
    if (!command_duration("--every", every, every_s, error) ||
        !command_durations("--horizons", horizons ? horizons : "0", horizons_s, error))
        return false;
    ARRAY_SORT(horizons_s, compare_doubles);
    if (*every_s < LEAST_EVERY_S)
        return error_set(error, "--every must be at least %g s", LEAST_EVERY_S);
    return (horizons_s->count && ARRAY_LAST(horizons_s) <= MAX_HORIZON_S) ||
           error_set(error, "--horizons must list durations of up to 7d");
}

static bool replay_file(const TwinFlags *flags, const FileOptions *file_options, const char *path,
                        double every_s, Printer *printer, Error *error)
{
    g_auto(Observations) observations = {0};
    g_autoptr(Twin) twin = twin_create(flags->site, flags->model, flags->options, error);
    if (!twin || !files_read_observations(path, flags->site, file_options, &observations, error))
        return false;
    if (observations.list.count == 0)
        return error_set(error, "%s: holds no observations", path);

    printer->pool = flags->options.pool;
    printer->first_s = observations.list.items[0].time_s;
    printer->last_s = ARRAY_LAST(&observations.list).time_s;
    estimate_table_header(stdout);
    size_t unused = replay_run(twin, &observations, isnan(every_s) ? flags->site->step_s : every_s,
                               print_estimates, printer);
    if (unused) {
        g_autofree char *note =
            g_strdup_printf("%zu of %zu observations could not be used by the model", unused,
                            observations.list.count);
        command_note(note);
    }
    return true;
}

static Status run(const Command *command, char **words, Error *error)
{
    g_auto(TwinFlags) twin_flags = {0};
    g_auto(FileFlags) file_flags = {0};
    g_autofree char *every = NULL;
    g_autofree char *horizons = NULL;
    gboolean tracks = false, all = false;
    const GOptionEntry entries[] = {
        OPTION("every", STRING, &every, "D", "The time between estimates (default: step_s)"),
        OPTION("horizons", STRING, &horizons, "D,D", "How far ahead to look (default 0)"),
        OPTION("tracks", NONE, &tracks, NULL, "Add each track's position or arrivals"),
        OPTION("all", NONE, &all, NULL, "Add places, paths and each sensor's bias"),
        {0},
    };
    g_auto(GStrv) paths = command_parse(
        command, words,
        OPTION_TABLES(entries, twin_flags_entries(&twin_flags), file_flags_entries(&file_flags)), 2,
        2, error);

    Printer printer = {.detail = DETAIL_READINGS | (tracks ? DETAIL_TRACKS : 0) |
                                 (all ? DETAIL_INNER : 0)};
    double every_s = NAN;
    Status status = paths && read_schedule(every, horizons, &every_s, &printer.horizons_s, error)
                        ? twin_flags_load(&twin_flags, paths[0], error)
                        : STATUS_WRONG_CALL;
    if (status == STATUS_OK &&
        !replay_file(&twin_flags, &file_flags.options, paths[1], every_s, &printer, error))
        status = STATUS_FAILED;
    ARRAY_CLEAR(&printer.horizons_s);
    return status;
}

const Command replay_command = {
    .name = "replay",
    .arguments = "SITE OBSERVATIONS",
    .summary = "Run the twin over recorded observations, and print its estimates",
    .example = "throng replay site.json today.csv --model site.model --every 5m --horizons 0,30m",
    .run = run,
};
