#include "daemon/crash_note.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum { STRIKES_PER_CRASH = 3 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};

static struct sigaction former_actions[G_N_ELEMENTS(fatal_signals)];
static char *note_path;
static atomic_int note_file;
static CrashNote last_run;
static atomic_int_least64_t watched;

static char *name_note(const char *database)
{
    return g_strconcat(database, ".crash", NULL);
}

static CrashNote read_note(const char *path)
{
    CrashNote note = {0};
    g_autoptr(GBytes) bytes = file_read(path, sizeof note, &(Error){""});
    if (bytes && g_bytes_get_size(bytes) == sizeof note)
        memcpy(&note, g_bytes_get_data(bytes, NULL), sizeof note);
    return note;
}

/* It is not synced: it need only outlast the process. */
static bool write_note(int64_t strikes)
{
    return pwrite(note_file, &(CrashNote){watched, strikes}, sizeof(CrashNote), 0) > 0;
}

static void restore_actions(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i], &former_actions[i], NULL);
}

static void on_fatal(int signal)
{
    write_note(STRIKES_PER_CRASH);
    restore_actions();
    raise(signal);
}

void crash_note_begin(const char *database)
{
    note_path = name_note(database);
    last_run = read_note(note_path);
    note_file = open(note_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0640);
    watched = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i],
                  &(struct sigaction){.sa_handler = on_fatal, .sa_flags = SA_ONSTACK},
                  &former_actions[i]);
}

void crash_note_watch(int64_t event)
{
    watched = event;
    write_note(event == last_run.event ? last_run.strikes + 1 : 1);
}

void crash_note_end(void)
{
    restore_actions();
    if (note_file >= 0)
        close(note_file);
    unlink(note_path);
    g_clear_pointer(&note_path, g_free);
}

int64_t crash_note_culprit(const char *database)
{
    g_autofree char *path = name_note(database);
    CrashNote note = read_note(path);
    return note.strikes >= STRIKES_PER_CRASH ? note.event : 0;
}

void crash_note_remove(const char *database)
{
    g_autofree char *path = name_note(database);
    unlink(path);
}
