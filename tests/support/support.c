#include "tests/support/support.h"

#include <math.h>
#include <sys/wait.h>

#include "base/file.h"

enum { TEST_LIMIT_S = 600 };

/* Each test is a process of its own, so these hold one test's. */
static const char *scratch_folder, *launcher = "";
static GStringChunk *texts;

static const char *keep_text(char *text)
{
    texts = texts ? texts : g_string_chunk_new(1024);
    const char *kept = g_string_chunk_insert(texts, text);
    g_free(text);
    return kept;
}

void assert_near(const char *what, double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        ck_abort_msg("%s is %g, not within %g of %g", what, value, tolerance, expected);
}

TCase *test_case_of(Suite *suite)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TEST_LIMIT_S);
    suite_add_tcase(suite, tests);
    return tests;
}

cJSON *test_json(const char *format, ...)
{
    TEST_FORMAT(text, format);
    g_strdelimit(text, "'", '"');
    Error error;
    cJSON *json = json_parse(text, strlen(text), &error);
    ck_assert_ok(json, &error);
    return json;
}

Site *test_site(const char *text)
{
    Error error;
    Site *site = site_from_json(test_json("%s", text), ".", &error);
    ck_assert_ok(site, &error);
    return site;
}

double test_time_s(const char *rfc3339)
{
    double time_s = 0;
    ck_assert(time_parse(rfc3339, NULL, &time_s));
    return time_s;
}

const char *test_path(const char *name)
{
    if (!scratch_folder) {
        char *made = g_dir_make_tmp("XXXXXX", NULL);
        ck_assert_ptr_nonnull(made);
        scratch_folder = keep_text(made);
    }
    return keep_text(g_build_filename(scratch_folder, name, NULL));
}

const char *test_file(const char *name, const char *content)
{
    Error error;
    const char *path = test_path(name);
    ck_assert_ok(file_write(path, content, strlen(content), &error), &error);
    return path;
}

const char *test_program(const char *name)
{
    return keep_text(g_strdup_printf("%s %s/%s", launcher, g_getenv("THRONG_BIN"), name));
}

void test_launch_through(const char *format, ...)
{
    TEST_FORMAT(words, format);
    launcher = keep_text(g_steal_pointer(&words));
}

Outcome test_run(const char *format, ...)
{
    TEST_FORMAT(line, format);
    Outcome outcome = {0};
    int ended = 0;
    ck_assert_msg(g_spawn_command_line_sync(line, &outcome.out, &outcome.err, &ended, NULL),
                  "could not run %s", line);
    ck_assert_msg(WIFEXITED(ended) && !strstr(outcome.err, "Sanitizer") &&
                      !strstr(outcome.err, "runtime error"),
                  "%.500s crashed: %.2000s", line, outcome.err);
    outcome.status = WEXITSTATUS(ended);
    return outcome;
}

void test_must_run(const char *format, ...)
{
    TEST_FORMAT(line, format);
    g_auto(Outcome) outcome = test_run("%s", line);
    ck_assert_msg(outcome.status == 0, "%.500s failed: %.1000s%.1500s", line, outcome.out,
                  outcome.err);
}

Outcome test_throng(const char *format, ...)
{
    TEST_FORMAT(words, format);
    return test_run("%s %s", test_program("throng"), words);
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->out, g_free);
    g_clear_pointer(&outcome->err, g_free);
}
