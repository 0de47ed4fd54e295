/*
 * Saves state to bytes and loads it back, through the same calls, so that each module lists its
 * state once. The bytes are this build's own layout, not a lasting format. A load that runs past
 * the end, or that a module rejects, marks the archive as failed; later reads then give zeros.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

typedef struct {
    bool loading;
    bool failed;
    GByteArray *output;   /* when saving */
    const uint8_t *input; /* when loading: what is left */
    size_t input_size;
} Archive;

Archive archive_for_saving(GByteArray *output);
Archive archive_for_loading(const void *input, size_t size);

void archive_bytes(Archive *archive, void *bytes, size_t size);

/* A count of items that follow. Loading fails, and gives 0, if they cannot all be there. */
size_t archive_count(Archive *archive, size_t count, size_t item_size);

/* A number that the loader already knows, such as a size; loading fails if it differs. */
void archive_expect(Archive *archive, uint64_t value);

/* A string that belongs to the caller and is freed with g_free. NULL loads as "". */
void archive_string(Archive *archive, char **text);

#define ARCHIVE_VALUE(archive, value) archive_bytes(archive, &(value), sizeof(value))

/* An ARRAY of items that hold no pointers. */
#define ARCHIVE_ARRAY(archive, array)                                                              \
    ((array)->count = archive_count(archive, (array)->count, sizeof *(array)->items),              \
     ARRAY_RESERVE(array, (array)->count),                                                         \
     archive_bytes(archive, (array)->items, (array)->count * sizeof *(array)->items))
