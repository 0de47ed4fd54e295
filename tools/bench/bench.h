/*
 * What the benchmarks share. A benchmark is a file bench_NAME.c that defines
 * `bool NAME_benchmark(Error *error)`; the build adds it to the table. It runs in a process of its
 * own, in an empty temporary folder that is removed afterwards, with the programs on its PATH.
 *
 * It fails only if it cannot measure. A missed target is printed as such.
 */
#pragma once

#include "base/error.h"

#define ENTRY(name) bool name##_benchmark(Error *error);
#include "benchmarks.inc"
#undef ENTRY

typedef struct {
    const char *what;
    double value;
    const char *unit;
    double at_least, at_most; /* the target; 0 where there is none */
} Figure;

/* One line of the results. */
void bench_report(Figure figure);

double bench_now_s(void);

/* The path of a file of the project, such as "config/sites/castle/site.json". */
char *bench_project_path(const char *file);

typedef struct {
    double wall_s, cpu_s, peak_mb;
} Cost;

/* What this process has used so far. Its wall_s is bench_now_s. */
Cost bench_own_cost(void);

/* Runs a shell command, and fails with its last message if it does. `cost` may be NULL. */
bool bench_run(Cost *cost, Error *error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* One line for a job at its usual size and at ten times that. */
void bench_report_growth(const char *what, Cost usual, Cost tenfold);
