/*
 * Messages as mosquitto_sub prints them: with -v, a topic and a payload that may run over several
 * lines; with -F %j, an object that also has the time of arrival and the retained flag; and for
 * binary payloads, with -F '%t %x', a topic and hexadecimal digits.
 */
#pragma once

#include "feed/decoder.h"

/* `message` lasts for the call. Its arrival_s is NAN where the capture has none. */
typedef void CaptureVisit(const Message *message, void *context);

/* Lines end in \n, and those that start with # are comments. Errors name the line. */
bool capture_read(const char *text, size_t size, bool hexadecimal, CaptureVisit *visit,
                  void *context, Error *error);
