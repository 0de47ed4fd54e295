/* Runs the suites listed in the generated file that SUITES names. */
#include <check.h>
#include <stdlib.h>

#ifndef SUITES
#define SUITES "unit_suites.inc"
#endif

#define ENTRY(name) Suite *name##_suite(void);
#include SUITES
#undef ENTRY

int main(void)
{
    SRunner *runner = srunner_create(NULL);
#define ENTRY(name) srunner_add_suite(runner, name##_suite());
#include SUITES
#undef ENTRY
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
