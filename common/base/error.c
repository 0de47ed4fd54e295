#include "base/error.h"

/* Messages quote users' text and end up in logs, where a line break could forge an entry. */
static void store_as_one_line(Error *error, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_strlcpy(error->message, valid, sizeof error->message);

    const char *end = NULL;
    g_utf8_validate(error->message, -1, &end);
    error->message[end - error->message] = '\0';
    for (char *c = error->message; *c; c++)
        if (g_ascii_iscntrl(*c))
            *c = '?';
}

void error_format(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    store_as_one_line(error, text);
}

void error_format_prefix(Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", context, error->message);
}
