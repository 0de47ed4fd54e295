/*
 * How a call says why it failed. A function that can fail takes an Error last and returns false
 * or NULL after filling it in. The message is for a person: it names the file, line, key or
 * topic, then the cause. Running out of memory is not an Error: it aborts.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    char message[512]; /* one line of valid UTF-8, without control characters */
} Error;

void error_format(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);
void error_format_prefix(Error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Both yield false, so that a caller can `return error_set(...)`. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), error_false())
/* Puts "context: " before the message that is there. */
#define error_prefix(error, ...) (error_format_prefix(error, __VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}
