/* Runs the benchmarks that its arguments name, or all of them. */
#include <cblas.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/wait.h>

#include "tools/bench/bench.h"

typedef struct {
    const char *name;
    bool (*run)(Error *error);
} Benchmark;

static const Benchmark benchmarks[] = {
#define ENTRY(name) {#name, name##_benchmark},
#include "benchmarks.inc"
#undef ENTRY
};

static bool run_in(const char *folder, const Benchmark *benchmark)
{
    Error error;
    bool ran = g_chdir(folder) == 0 ? benchmark->run(&error)
                                    : error_set(&error, "cannot enter %s", folder);
    if (!ran)
        fprintf(stderr, "%s: %s\n", benchmark->name, error.message);
    return ran;
}

static bool run_apart(const Benchmark *benchmark)
{
    g_autofree char *folder = g_dir_make_tmp("throng-bench-XXXXXX", NULL);
    if (!folder)
        g_error("cannot make a temporary folder");
    puts(benchmark->name);
    pid_t child = fork();
    if (child == 0)
        exit(!run_in(folder, benchmark));
    int status = -1;
    waitpid(child, &status, 0);
    g_spawn_sync(NULL, (char **)(const char *[]){"rm", "-r", folder, NULL}, NULL,
                 G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
    return status == 0;
}

static const Benchmark *find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++)
        if (g_str_equal(benchmarks[i].name, name))
            return &benchmarks[i];
    fprintf(stderr, "There is no tools/bench/bench_%s.c.\n", name);
    return NULL;
}

/* The program is build/bench. */
static void set_environment(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *build = g_path_get_dirname(program), *project = g_path_get_dirname(build);
    g_autofree char *path = g_strconcat(build, ":", build, "/tools:", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, true);
    g_setenv("THRONG_PROJECT", project, true);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    openblas_set_num_threads(1);
    set_environment();

    bool all_ran = true;
    for (size_t i = 0; argc == 1 && i < G_N_ELEMENTS(benchmarks); i++)
        all_ran &= run_apart(&benchmarks[i]);
    for (int i = 1; i < argc; i++)
        all_ran &= find(argv[i]) && run_apart(find(argv[i]));
    return !all_ran;
}
