#include "tests/support/notes.h"

#include "tests/support/support.h"

/* Each test is a process of its own. */
static char notes[1 << 16];

void test_note(const char *finding)
{
    g_strlcat(notes, finding, sizeof notes);
    g_strlcat(notes, "\n", sizeof notes);
}

const char *test_notes(void)
{
    return notes;
}

const char *test_quoted_file(const char *name, const char *content)
{
    g_autofree char *text = g_strdelimit(g_strdup(content), "'", '"');
    return test_file(name, text);
}
