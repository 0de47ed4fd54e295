/* Programs that run beside a test, and that die with it however it ends. */
#pragma once

#include "tests/support/support.h"

enum { TEST_AWAIT_S = 120 };

/* Waits until the condition holds, and fails the test if that takes TEST_AWAIT_S. */
#define AWAIT(condition)                                                                           \
    for (gint64 began_us = g_get_monotonic_time(); !(condition);)                                  \
    test_pause(began_us, __FILE__, __LINE__, #condition)

void test_pause(gint64 began_us, const char *file, int line, const char *condition);

typedef struct {
    GPid pid; /* 0 when it is not running */
    const char *log_path;
    double peak_mb, processor_s; /* once it has ended */
} TestProcess;

/* Starts a shell-quoted line. Its output and errors replace the log. */
void test_process_start(TestProcess *process, const char *line);

/* Sends the signal, unless that is 0, and waits. Gives the exit status, or -1 if it was killed. */
int test_process_end(TestProcess *process, int signal);

/* What it has written so far. The test fails if a sanitizer has spoken, or it ended by itself. */
char *test_process_log(TestProcess *process);
bool test_process_has_logged(TestProcess *process, const char *part);
