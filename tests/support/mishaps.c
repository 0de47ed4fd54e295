#include "tests/support/mishaps.h"

#include "tests/support/support.h"

Mishaps *test_mishaps(void)
{
    static Mishaps *plan;
    if (plan)
        return plan;
    const char *path = test_path("mishaps");
    plan = mishaps_map(path);
    ck_assert_ptr_nonnull(plan);
    test_launch_through("env " MISHAPS_VARIABLE "=%s LD_PRELOAD=%s/mishaps.so"
                        " ASAN_OPTIONS=verify_asan_link_order=0",
                        path, g_getenv("THRONG_BIN"));
    return plan;
}

void test_set_clock(double time_s)
{
    test_mishaps()->clock_ahead_us = (int64_t)(time_s * G_USEC_PER_SEC) - g_get_real_time();
}
