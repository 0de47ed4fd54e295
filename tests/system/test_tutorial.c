/* Runs the `sh` blocks of docs/tutorial.md, and looks in their output for each line of its `text`.
 */
#include "tests/support/broker.h"

/* The lines of every block in that language. */
static char *blocks_of(const char *page, const char *language)
{
    g_auto(GStrv) parts = g_strsplit(page, "```", -1);
    GString *lines = g_string_new(NULL);
    for (size_t i = 1; i < g_strv_length(parts); i += 2)
        if (g_str_has_prefix(parts[i], language))
            g_string_append(lines, strchr(parts[i], '\n') + 1);
    return g_string_free(lines, false);
}

static void replace(GString *script, const char *text, const char *by)
{
    ck_assert_msg(g_string_replace(script, text, by, 0) > 0, "the page no longer has %s", text);
}

/* A broker that has stopped still keeps its port for the test. */
static TestBroker *move_to_free_port(GString *script, const char *port)
{
    TestBroker *holder = test_broker(NULL);
    test_broker_stop(holder);
    g_autofree char *free_port = g_strdup_printf("%d", holder->port);
    replace(script, port, free_port);
    return holder;
}

START_TEST(the_tutorials_commands_give_what_it_shows)
{
    g_autofree char *page = NULL;
    ck_assert(g_file_get_contents("docs/tutorial.md", &page, NULL, NULL));
    g_autofree char *commands = blocks_of(page, "sh");
    g_autoptr(GString) script =
        g_string_new("set -eo pipefail\ntrap 'kill $(jobs -p) 2> /dev/null || :' EXIT\n");
    g_string_append(script, commands);
    replace(script, "$PWD/build", "$PWD/$THRONG_BIN");
    g_autoptr(TestBroker) broker_port = move_to_free_port(script, "18830");
    g_autoptr(TestBroker) http_port = move_to_free_port(script, "18080");
    g_autofree char *path = g_strdup(test_file("tutorial.sh", script->str));
    g_autofree char *folder = g_path_get_dirname(path);

    g_autofree char *line = g_strdup_printf("env TMPDIR=%s bash %s", folder, path);
    TestProcess shell;
    test_process_start(&shell, line);
    int status = test_process_end(&shell, 0);
    g_autofree char *output = test_process_log(&shell);
    ck_assert_msg(status == 0, "it stopped after: %.3000s", output);

    g_autofree char *shown = blocks_of(page, "text");
    g_auto(GStrv) expected = g_strsplit(g_strchomp(shown), "\n", -1);
    ck_assert_uint_gt(g_strv_length(expected), 0);
    for (char **each = expected; *each; each++)
        ck_assert_msg(strstr(output, *each), "no \"%s\" in: %.3000s", *each, output);
}
END_TEST

TEST_SUITE(tutorial, tests)
{
    tcase_add_test(tests, the_tutorials_commands_give_what_it_shows);
}
