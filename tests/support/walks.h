/* Measures of an imported site's network. */
#pragma once

#include "site/site.h"

const Place *test_place(const Site *site, const char *id);
/* The length of the quickest route; INFINITY if there is none. */
double test_walk_m(const Site *site, const char *from, const char *to);
/* Every place can be reached from the first and back, and is in exactly one zone. */
void assert_connected_and_zoned(const Site *site);
