/* `throng replay --db`: the daemon's journal, played by the code that the daemon plays it with. */
#pragma once

#include "base/error.h"
#include "twin/replay.h"

/*
 * Calls `look` after each event that leaves the twin with a time. It starts at the beginning or,
 * once old steps have been pruned, as early as it still can. `pool` may be NULL.
 */
bool replay_journal(const char *database, Pool *pool, ReplayLook *look, void *context,
                    Error *error);
