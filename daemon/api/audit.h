/* The record of who wrote what. */
#pragma once

#include "daemon/api/routes.h"

/* Records the request, runs `write`, and records the outcome. What cannot be recorded is refused.
 */
void audit_write(Request *request, Handler *write);
