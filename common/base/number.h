/* Numbers as text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Whether all of `text` is one finite decimal number, such as 12, -0.5 or 1e3. */
bool number_parse(const char *text, double *number);

/* Whether it is empty, or a word that stands for a missing number, such as NaN or n/a. */
bool number_is_missing(const char *text);

/* `before`, and the number to two decimals, several times faster than printf. Takes no lock. */
void number_write_rounded(FILE *output, const char *before, double number);
