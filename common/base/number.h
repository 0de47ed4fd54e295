/* Numbers that come as text. */
#pragma once

#include <stdbool.h>

/* Whether all of `text` is one finite decimal number, such as 12, -0.5 or 1e3. */
bool number_parse(const char *text, double *number);

/* Whether it is empty, or a word that stands for a missing number, such as NaN or n/a. */
bool number_is_missing(const char *text);
