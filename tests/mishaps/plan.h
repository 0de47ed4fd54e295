/* What is to go wrong under a daemon. A test and preload.c share it through a mapped file. */
#pragma once

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define MISHAPS_VARIABLE "THRONG_MISHAPS" /* holds the file's path */

typedef struct {
    atomic_int_least64_t clock_ahead_us; /* of the machine's */
    atomic_int write_error;              /* the errno of every write to a database, or 0 */
    atomic_int_least64_t fatal_event;    /* as recovery begins it, the daemon gets... */
    atomic_int fatal_signal;             /* ...this signal */
} Mishaps;

/* Makes the file if need be. NULL on failure. */
static inline Mishaps *mishaps_map(const char *path)
{
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return NULL;
    void *plan = ftruncate(file, sizeof(Mishaps)) == 0
                     ? mmap(NULL, sizeof(Mishaps), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
    close(file);
    return plan == MAP_FAILED ? NULL : plan;
}
