/* A clock, a disk and a death of the test's own choosing, for the programs that it starts. */
#pragma once

#include "tests/mishaps/plan.h"

/* Programs started after the first call follow the plan, which may be changed while they run. */
Mishaps *test_mishaps(void);

/* Their wall clock, which runs on from there. */
void test_set_clock(double time_s);
