/*
 * Tells a step that crashes from a daemon that was merely killed during it. While an event is
 * watched, a fault or an abort (as from systemd's watchdog) leaves the event's id in the file
 * DATABASE.crash. A kill or a power cut leaves nothing, and so is never held against a step.
 */
#pragma once

#include <stdint.h>

/* One watch at a time, in the whole process. */
void crash_note_begin(const char *database);
void crash_note_watch(int64_t event);
void crash_note_end(void);

/* The event that the last crash left, or 0. */
int64_t crash_note_read(const char *database);
void crash_note_remove(const char *database);
