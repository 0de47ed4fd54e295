#include "tests/support/support.h"

#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/wait.h>

#include "base/file.h"

enum { TEST_LIMIT_S = 300 };

static char *scratch_folder;
static GStringChunk *scratch_paths;

void assert_near(const char *what, double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        ck_abort_msg("%s is %g, not within %g of %g", what, value, tolerance, expected);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    if (scratch_folder)
        nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_clear_pointer(&scratch_folder, g_free);
    g_clear_pointer(&scratch_paths, g_string_chunk_free);
}

TCase *test_case_of(Suite *suite)
{
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TEST_LIMIT_S);
    tcase_add_checked_fixture(tests, NULL, remove_scratch);
    suite_add_tcase(suite, tests);
    return tests;
}

cJSON *test_json(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), "'", '"');
    va_end(arguments);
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
        scratch_folder = g_dir_make_tmp("throng-test-XXXXXX", NULL);
        scratch_paths = g_string_chunk_new(1024);
        ck_assert_ptr_nonnull(scratch_folder);
    }
    g_autofree char *path = g_build_filename(scratch_folder, name, NULL);
    return g_string_chunk_insert(scratch_paths, path);
}

const char *test_file(const char *name, const char *content)
{
    Error error;
    const char *path = test_path(name);
    ck_assert_ok(file_write(path, content, strlen(content), &error), &error);
    return path;
}

Outcome test_throng(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strdup_printf("%s/throng %s", g_getenv("THRONG_BIN"), words);

    Outcome outcome = {0};
    int ended = 0;
    ck_assert_msg(g_spawn_command_line_sync(line, &outcome.out, &outcome.err, &ended, NULL),
                  "could not run %s", line);
    ck_assert_msg(WIFEXITED(ended) && !strstr(outcome.err, "Sanitizer") &&
                      !strstr(outcome.err, "runtime error"),
                  "%s crashed: %.2000s", line, outcome.err);
    outcome.status = WEXITSTATUS(ended);
    return outcome;
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->out, g_free);
    g_clear_pointer(&outcome->err, g_free);
}
