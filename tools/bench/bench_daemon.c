/* What the daemon adds to the twin, on a stadium and on a venue with a tenth of its people. */
#include <math.h>
#include <signal.h>

#include "tools/bench/live/live.h"

enum { MINUTES = 5, SINGLES = 50, PAUSE_MS = 20 };

typedef enum {
    STEPPING,
    OWN_WORK,
    SINGLE_STEPPING,
    SINGLE_OWN_WORK,
    SAVING,
    RESTART,
    RECOVERY,
    FIRST_PAINT,
    TIMINGS
} Timing;

static const char *const names[TIMINGS] = {
    [STEPPING] = "a minute, in the twin",
    [OWN_WORK] = "a minute, in all else",
    [SINGLE_STEPPING] = "a reading, in the twin",
    [SINGLE_OWN_WORK] = "a reading, in all else",
    [SAVING] = "stop with a snapshot",
    [RESTART] = "start from it",
    [RECOVERY] = "start after kill -9",
    [FIRST_PAINT] = "the console's first paint",
};

static bool take_reading(Live *live, double *taken_s, Error *error)
{
    Observation observation = live_next(live);
    g_usleep(PAUSE_MS * G_TIME_SPAN_MILLISECOND);
    double began_s = bench_now_s();
    bool heard = sender_send(live->sender, &observation, error) &&
                 live_hear(live, observation.time_s, error);
    *taken_s += bench_now_s() - began_s;
    return heard && sender_settle(live->sender, 0, error);
}

/* Gives the mean time in the twin, and after it the mean of the rest, from MQTT to MQTT. */
static bool time_steps(Live *live, bool (*take)(Live *, double *, Error *), int count,
                       double *times_s, Error *error)
{
    double taken_s = 0, stepped_s = -live_metric(live, "step_seconds_total");
    for (int i = 0; i < count; i++)
        if (!take(live, &taken_s, error))
            return false;
    stepped_s += live_metric(live, "step_seconds_total");
    times_s[0] = stepped_s / count;
    times_s[1] = (taken_s - stepped_s) / count;
    return true;
}

static double time_stop(Live *live, int signal)
{
    double began_s = bench_now_s();
    child_stop(&live->stage.daemon, signal);
    return bench_now_s() - began_s;
}

static bool time_start(Live *live, double *time_s, Error *error)
{
    double began_s = bench_now_s();
    bool ready = stage_start_daemon(&live->stage, error) &&
                 stage_await(&live->stage, live->stage.http_url, "/readyz", error);
    *time_s = bench_now_s() - began_s;
    return ready;
}

static bool time_first_paint(const Live *live, double *time_s, Error *error)
{
    g_autofree char *script = bench_project_path("daemon/web/tests/first_paint.js");
    g_autofree char *text = NULL;
    if (!bench_run(NULL, error, "node '%s' %s > paint.txt", script, live->stage.http_url))
        return false;
    *time_s = g_file_get_contents("paint.txt", &text, NULL, NULL) ? g_ascii_strtod(text, NULL) / 1e3
                                                                  : NAN;
    return true;
}

static bool time_all(StadiumSize size, double *times_s, Error *error)
{
    g_auto(Live) live = {0};
    if (!live_open_stadium(&live, size, error) ||
        !time_steps(&live, live_take_minute, MINUTES, &times_s[STEPPING], error) ||
        !time_steps(&live, take_reading, SINGLES, &times_s[SINGLE_STEPPING], error) ||
        !time_first_paint(&live, &times_s[FIRST_PAINT], error))
        return false;
    live_stop_hearing(&live);
    time_stop(&live, SIGKILL);
    if (!time_start(&live, &times_s[RECOVERY], error) ||
        !live_take_minute(&live, &(double){0}, error))
        return false;
    times_s[SAVING] = time_stop(&live, SIGTERM);
    return time_start(&live, &times_s[RESTART], error);
}

bool daemon_benchmark(Error *error)
{
    const StadiumSize sizes[] = {{100, 5000}, STADIUM_USUAL};
    for (const StadiumSize *size = sizes; size < sizes + G_N_ELEMENTS(sizes); size++) {
        double times_s[TIMINGS];
        if (!time_all(*size, times_s, error))
            return false;
        for (Timing timing = 0; timing < TIMINGS; timing++) {
            g_autofree char *what = g_strdup_printf("%zu places, %.0f people: %s", size->places,
                                                    size->people, names[timing]);
            bench_report((Figure){what, 1e3 * times_s[timing], .unit = "ms"});
        }
    }
    return true;
}
