#include "base/file.h"

#include <errno.h>
#include <stdio.h>

#include "base/array.h"

GBytes *file_read(const char *path, size_t max_bytes, Error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }

    const size_t chunk_bytes = 1 << 16;
    ARRAY(char) read = {0};
    while (read.count <= max_bytes && !feof(file) && !ferror(file)) {
        ARRAY_RESERVE(&read, read.count + chunk_bytes);
        read.count += fread(read.items + read.count, 1, chunk_bytes, file);
    }
    g_autoptr(GBytes) bytes = g_bytes_new_take(read.items, read.count);
    bool whole = !ferror(file) || error_set(error, "%s: %s", path, g_strerror(errno));
    fclose(file);
    if (whole && read.count > max_bytes)
        whole = error_set(error, "%s: larger than the limit of %zu MiB", path, max_bytes >> 20);
    return whole ? g_steal_pointer(&bytes) : NULL;
}

bool file_write(const char *path, const void *bytes, size_t size, Error *error)
{
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents(path, bytes, (gssize)size, &failure) ||
           error_set(error, "%s: %s", path, failure->message);
}
