#include "daemon/crash_note.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

static struct sigaction former_actions[G_N_ELEMENTS(fatal_signals)];
static char note_path[PATH_MAX];
static atomic_int_least64_t watched;

static void name_note(const char *database, char *path)
{
    g_snprintf(path, PATH_MAX, "%s.crash", database);
}

static void on_fatal(int signal)
{
    int64_t event = watched;
    int note = open(note_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0640);
    if (note >= 0 && write(note, &event, sizeof event) != sizeof event)
        unlink(note_path);
    crash_note_end();
    raise(signal);
}

void crash_note_begin(const char *database)
{
    name_note(database, note_path);
    watched = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i],
                  &(struct sigaction){.sa_handler = on_fatal, .sa_flags = SA_ONSTACK},
                  &former_actions[i]);
}

void crash_note_watch(int64_t event)
{
    watched = event;
}

void crash_note_end(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &former_actions[i], NULL);
}

int64_t crash_note_read(const char *database)
{
    char path[PATH_MAX];
    name_note(database, path);
    int64_t event = 0;
    g_autoptr(GBytes) bytes = file_read(path, sizeof event, &(Error){""});
    if (bytes && g_bytes_get_size(bytes) == sizeof event)
        memcpy(&event, g_bytes_get_data(bytes, NULL), sizeof event);
    return event;
}

void crash_note_remove(const char *database)
{
    char path[PATH_MAX];
    name_note(database, path);
    unlink(path);
}
