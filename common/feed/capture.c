#include "feed/capture.h"

#include <math.h>
#include <sodium.h>
#include <string.h>

typedef struct {
    bool hexadecimal;
    CaptureVisit *visit;
    void *context;
} Capture;

static bool read_arrival(const cJSON *object, double *arrival_s, Error *error)
{
    const cJSON *time = json_member(object, "tst");
    if (!cJSON_IsString(time))
        return !time || time_from_unix(cJSON_GetNumberValue(time), arrival_s) ||
               error_set(error, "\"tst\" is not a time");
    /* mosquitto_sub 2.0 writes local time, then Z, then the offset. */
    g_autoptr(GString) text = g_string_new(time->valuestring);
    g_string_replace(text, "Z+", "+", 1);
    g_string_replace(text, "Z-", "-", 1);
    return time_parse(text->str, NULL, arrival_s) || error_set(error, "\"tst\" is not a time");
}

static bool read_object(const Capture *capture, const char *text, size_t size, Error *error)
{
    g_autoptr(cJSON) object = json_parse(text, size, error);
    Message message = {.topic = "", .arrival_s = NAN};
    if (!object || !json_require(object, "topic", error) ||
        !json_get_text(object, "topic", &message.topic, error) ||
        !read_arrival(object, &message.arrival_s, error))
        return false;
    const cJSON *payload = json_member(object, "payload"), *retain = json_member(object, "retain");
    g_autofree char *printed = cJSON_IsString(payload) ? NULL : cJSON_PrintUnformatted(payload);
    message.payload = printed ? printed : cJSON_GetStringValue(payload);
    message.size = message.payload ? strlen(message.payload) : 0;
    message.retained = cJSON_IsTrue(retain) || cJSON_GetNumberValue(retain) == 1;
    capture->visit(&message, capture->context);
    return true;
}

/* A topic may hold spaces, so it ends where JSON begins, or else at the line's last space. */
static const char *find_topic_end(const char *text, const char *end)
{
    const char *space = NULL;
    for (const char *c = text; c < end && *c != '\n'; c++) {
        if (*c != ' ')
            continue;
        bool trails = c + 1 == end || g_ascii_isspace(c[1]);
        space = space && trails ? space : c;
        if (!trails && (c[1] == '{' || c[1] == '['))
            break;
    }
    return space;
}

static bool read_plain(const Capture *capture, const char *text, size_t size, Error *error)
{
    const char *space = find_topic_end(text, text + size);
    if (!space)
        return error_set(error,
                         "expected a topic, a space and a payload, as from mosquitto_sub -v");
    g_autofree char *topic = g_strndup(text, (size_t)(space - text));
    Message message = {topic, space + 1, size - (size_t)(space + 1 - text), NAN, false};
    while (message.size && g_ascii_isspace(space[message.size]))
        message.size--;
    g_autofree uint8_t *bytes = capture->hexadecimal ? g_malloc(size) : NULL;
    if (bytes) {
        if (sodium_hex2bin(bytes, size, space + 1, message.size, NULL, &message.size, NULL) != 0)
            return error_set(error, "the payload is not hexadecimal");
        message.payload = bytes;
    }
    capture->visit(&message, capture->context);
    return true;
}

/* Indented lines and closing brackets belong to the message before them. */
static const char *find_message_end(const char *text, const char *end, size_t *lines)
{
    do {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        text = newline ? newline + 1 : end;
        ++*lines;
    } while (text < end && *text && strchr(" \t\n}]", *text));
    return text;
}

/* No topic holds a #, so a line that starts with one is a comment. */
static bool is_message(const char *text, size_t size)
{
    size_t first = 0;
    while (first < size && g_ascii_isspace(text[first]))
        first++;
    return first < size && text[first] != '#';
}

bool capture_read(const char *text, size_t size, bool hexadecimal, CaptureVisit *visit,
                  void *context, Error *error)
{
    const Capture capture = {hexadecimal, visit, context};
    for (size_t done = 0, lines = 0; done < size;) {
        const char *start = text + done;
        size_t line = lines + 1;
        size_t length = (size_t)(find_message_end(start, text + size, &lines) - start);
        done += length;
        while (length && start[length - 1] == '\n')
            length--;
        if (is_message(start, length) &&
            !(*start == '{' ? read_object : read_plain)(&capture, start, length, error))
            return error_prefix(error, "line %zu", line);
    }
    return true;
}
