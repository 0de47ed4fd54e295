/*
 * Runs the suites listed in the generated file that SUITES names. Whatever they and their programs
 * write goes in one temporary folder, which is removed at the end unless KEEP is set.
 */
#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef SUITES
#define SUITES "unit_suites.inc"
#endif

#define ENTRY(name) Suite *name##_suite(void);
#include SUITES
#undef ENTRY

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

int main(void)
{
    char scratch[] = P_tmpdir "/throng-test-XXXXXX";
    if (!mkdtemp(scratch) || setenv("TMPDIR", scratch, 1) != 0) {
        perror(scratch);
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(NULL);
#define ENTRY(name) srunner_add_suite(runner, name##_suite());
#include SUITES
#undef ENTRY
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    if (getenv("KEEP"))
        printf("The tests' files and logs are in %s\n", scratch);
    else
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
