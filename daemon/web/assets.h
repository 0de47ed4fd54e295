/* The console's files, which `embed` turns into C when the daemon is built. */
#pragma once

#include <stddef.h>

typedef struct {
    const unsigned char *bytes;
    size_t size;
} AssetBody;

typedef struct {
    const char *name; /* its path under /console/ */
    const char *type, *etag;
    AssetBody plain, gzipped;
} Asset;

/* The last has no name. */
extern const Asset assets[];
