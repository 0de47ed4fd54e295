#include "tests/support/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { PAUSE_US = 20000, LOG_SHOWN_BYTES = 3000 };

void test_pause(gint64 began_us, const char *file, int line, const char *condition)
{
    if (g_get_monotonic_time() - began_us > TEST_AWAIT_S * G_TIME_SPAN_SECOND)
        ck_abort_msg("%s:%d: gave up waiting for %s", file, line, condition);
    g_usleep(PAUSE_US);
}

static void die_with_parent(void *context)
{
    (void)context;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void test_process_start(TestProcess *process, const char *line)
{
    static unsigned count;
    g_autofree char *name = g_strdup_printf("process-%u.log", count++);
    process->log_path = test_path(name);
    int log = open(process->log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    g_auto(GStrv) words = NULL;
    ck_assert_msg(log >= 0 && g_shell_parse_argv(line, NULL, &words, NULL) &&
                      g_spawn_async_with_fds(
                          NULL, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
                          die_with_parent, NULL, &process->pid, -1, log, log, NULL),
                  "could not start %s", line);
    close(log);
}

static char *read_log(const TestProcess *process)
{
    char *log = NULL;
    ck_assert(g_file_get_contents(process->log_path, &log, NULL, NULL));
    if (strstr(log, "Sanitizer") || strstr(log, "runtime error"))
        ck_abort_msg("%s: %.*s", process->log_path, LOG_SHOWN_BYTES, log);
    return log;
}

int test_process_end(TestProcess *process, int signal)
{
    int ended = 0;
    struct rusage used;
    ck_assert(process->pid > 0 && kill(process->pid, signal) == 0);
    AWAIT(wait4(process->pid, &ended, WNOHANG, &used) == process->pid);
    timeradd(&used.ru_utime, &used.ru_stime, &used.ru_utime);
    process->processor_s = (double)used.ru_utime.tv_sec + (double)used.ru_utime.tv_usec / 1e6;
    process->peak_mb = (double)used.ru_maxrss / 1e3;
    process->pid = 0;
    g_free(read_log(process));
    return WIFEXITED(ended) ? WEXITSTATUS(ended) : -1;
}

char *test_process_log(TestProcess *process)
{
    bool ended = process->pid && waitpid(process->pid, NULL, WNOHANG) != 0;
    char *log = read_log(process);
    if (ended)
        ck_abort_msg("it ended by itself; %s: %.*s", process->log_path, LOG_SHOWN_BYTES, log);
    return log;
}

bool test_process_has_logged(TestProcess *process, const char *part)
{
    g_autofree char *log = test_process_log(process);
    return strstr(log, part);
}
