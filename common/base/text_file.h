/* Files of lines that people write, as their editors save them. */
#pragma once

#include "base/error.h"

/* The text with no byte order mark, and with \n for every line end. Errors name the file. */
char *text_file_read(const char *path, size_t max_bytes, Error *error);
