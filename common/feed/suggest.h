/* Which presets would read a message that no sensor has. */
#pragma once

#include "feed/decoder.h"

/*
 * A list of sources, in JSON, each of which gets a reading from the message. What the message
 * does not settle is left as a description in angle brackets.
 */
cJSON *suggest_sources(const Message *message);
