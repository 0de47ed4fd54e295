#include <math.h>

#include "base/number.h"
#include "base/random.h"
#include "tests/support/support.h"

static void assert_written_as(double number, const char *expected)
{
    char text[400] = "";
    FILE *output = fmemopen(text, sizeof text, "w");
    number_write_rounded(output, "=", number);
    fclose(output);
    if (*text != '=' || strcmp(text + 1, expected) != 0)
        ck_abort_msg("%.17g was written as %s, not %s", number, text, expected);
}

START_TEST(a_rounded_number_is_written_as_printf_would)
{
    Random random = {1};
    for (int i = 0; i < 20000; i++) {
        double hundredths = round(random_normal(&random) * pow(10, i % 20));
        double number = (hundredths + 0.4 * random_uniform(&random)) / 100;
        g_autofree char *expected = g_strdup_printf("%.2f", number);
        assert_written_as(number, expected);
    }
    assert_written_as(-0.001, "0.00");
    assert_written_as(9.999, "10.00");
    assert_written_as(INFINITY, "inf");
}
END_TEST

TEST_SUITE(number, tests)
{
    tcase_add_test(tests, a_rounded_number_is_written_as_printf_would);
}
