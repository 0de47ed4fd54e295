/* `throng import counts`: a file of counts, as published, in Throng's own columns. */
#pragma once

#include "tools/throng/command.h"

extern const Command import_counts_command;
