#include "base/text_file.h"

#include <string.h>

#include "base/file.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

static void tidy(char *text)
{
    const char *from = text;
    if (g_str_has_prefix(text, byte_order_mark))
        from += strlen(byte_order_mark);
    for (; *from; from++)
        if (*from != '\r')
            *text++ = *from;
        else if (from[1] != '\n')
            *text++ = '\n';
    *text = '\0';
}

char *text_file_read(const char *path, size_t max_bytes, Error *error)
{
    g_autoptr(GBytes) bytes = file_read(path, max_bytes, error);
    if (!bytes)
        return NULL;
    size_t size = g_bytes_get_size(bytes);
    g_autofree char *text = g_strndup(size ? g_bytes_get_data(bytes, NULL) : "", size);
    if (strlen(text) < size) {
        error_format(error, "%s: is binary or UTF-16; it must be UTF-8 text", path);
        return NULL;
    }
    tidy(text);
    return g_steal_pointer(&text);
}
