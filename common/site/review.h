/* Finds what is allowed in a site file but will hurt its estimates. */
#pragma once

#include "site/site.h"

/* Tells `warn` of each finding, in one sentence, and returns how many there were. */
size_t site_review(const Site *site, void (*warn)(const char *finding));
