/* Gathers what the library tells a `note` callback, and writes JSON that a test spells with '. */
#pragma once

void test_note(const char *finding);
/* All so far, a line each. */
const char *test_notes(void);

/* Like test_file, with ' for ". */
const char *test_quoted_file(const char *name, const char *content);
