#include "tools/bench/bench.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define KIB_PER_MB (1e6 / 1024)
#define COST_FILE "cost.txt"

void bench_report(Figure figure)
{
    int decimals = figure.value >= 100 ? 0 : figure.value >= 10 ? 1 : figure.value >= 0.1 ? 2 : 4;
    printf("  %-58s %10.*f %s", figure.what, decimals, figure.value, figure.unit);
    if (figure.at_least > 0)
        printf(" (at least %g: %s)", figure.at_least,
               figure.value >= figure.at_least ? "met" : "MISSED");
    if (figure.at_most > 0)
        printf(" (at most %g: %s)", figure.at_most,
               figure.value <= figure.at_most ? "met" : "MISSED");
    putchar('\n');
}

void bench_report_growth(const char *what, Cost usual, Cost tenfold)
{
    printf("  %-58s %10.3f s, %.0f MB; tenfold %.3f s, %.0f MB\n", what, usual.wall_s,
           usual.peak_mb, tenfold.wall_s, tenfold.peak_mb);
}

double bench_now_s(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

char *bench_project_path(const char *file)
{
    return g_build_filename(g_getenv("THRONG_PROJECT"), file, NULL);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

Cost bench_own_cost(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (Cost){bench_now_s(), seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
                  (double)usage.ru_maxrss / KIB_PER_MB};
}

static Cost read_cost(double wall_s)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(COST_FILE, &text, NULL, NULL))
        g_error("time wrote no " COST_FILE);
    char *rest = text;
    double user_s = g_ascii_strtod(rest, &rest), system_s = g_ascii_strtod(rest, &rest);
    return (Cost){wall_s, user_s + system_s, g_ascii_strtod(rest, NULL) / KIB_PER_MB};
}

bool bench_run(Cost *cost, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* A child of our own would inherit our peak memory, so GNU time stands in between. */
    const char *words[] = {"time", "-f", "%U %S %M", "-o", COST_FILE, "sh", "-c", line, NULL};
    g_autofree char *messages = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    double from_s = bench_now_s();
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                      NULL, NULL, NULL, &messages, &status, &failure))
        return error_set(error, "%s", failure->message);
    if (status != 0) {
        const char *last_line = strrchr(g_strchomp(messages), '\n');
        return error_set(error, "`%s` failed: %s", line, last_line ? last_line + 1 : messages);
    }
    if (cost)
        *cost = read_cost(bench_now_s() - from_s);
    return true;
}
