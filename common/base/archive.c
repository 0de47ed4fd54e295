#include "base/archive.h"

#include <string.h>

Archive archive_for_saving(GByteArray *output)
{
    return (Archive){.output = output};
}

Archive archive_for_loading(const void *input, size_t size)
{
    return (Archive){.loading = true, .input = input, .input_size = size};
}

void archive_bytes(Archive *archive, void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!archive->loading) {
        archive->failed |= size > G_MAXUINT - archive->output->len;
        if (!archive->failed)
            g_byte_array_append(archive->output, bytes, (guint)size);
    } else if (archive->failed || size > archive->input_size) {
        archive->failed = true;
        memset(bytes, 0, size);
    } else {
        memcpy(bytes, archive->input, size);
        archive->input += size;
        archive->input_size -= size;
    }
}

size_t archive_count(Archive *archive, size_t count, size_t item_size)
{
    ARCHIVE_VALUE(archive, count);
    if (archive->loading && count > archive->input_size / MAX(item_size, 1)) {
        archive->failed = true;
        return 0;
    }
    return count;
}

void archive_expect(Archive *archive, uint64_t value)
{
    uint64_t stored = value;
    ARCHIVE_VALUE(archive, stored);
    archive->failed |= stored != value;
}

void archive_string(Archive *archive, char **text)
{
    size_t length = archive_count(archive, *text ? strlen(*text) : 0, 1);
    if (archive->loading) {
        g_free(*text);
        *text = g_malloc0(length + 1);
    }
    archive_bytes(archive, *text, length);
}
