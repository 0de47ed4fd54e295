/* Whole files in and out. Errors name the file. */
#pragma once

#include "base/error.h"

/* Pipes work too. A file of more than `max_bytes` is refused. */
GBytes *file_read(const char *path, size_t max_bytes, Error *error);

/* Replaces the file at once, so that a failure leaves the old one whole. */
bool file_write(const char *path, const void *bytes, size_t size, Error *error);
