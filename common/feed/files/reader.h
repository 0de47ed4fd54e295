/* What the readers of files.h share. */
#pragma once

#include "feed/files.h"

/* A head count's row names this and a zone as its sensor. No sensor's id has a slash. */
#define HEAD_COUNT_PREFIX "head_count/"

/* How often something was met in a file, so that it can be told once. */
typedef struct {
    size_t count, first_line;
} Mentions;

static inline void mention(Mentions *mentions, const Table *table)
{
    if (!mentions->count++)
        mentions->first_line = table_line(table);
}

/* Opens the file with the options' spelling, and with their columns if they name any. */
Table *file_reader_open(const char *path, const FileOptions *options, Error *error);

void file_reader_note(const FileOptions *options, const Table *table, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Notes `what` with the count and the first line, if it was met at all. */
void file_reader_tell(const FileOptions *options, const Table *table, Mentions mentions,
                      const char *what);

/* Finds things by what a file calls them. */
typedef struct {
    GHashTable *exact, *loose; /* text -> index + 1 */
} Names;

Names names_create(void);
void names_clear(Names *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

void names_add(Names *names, const char *id, uint32_t index);
/* To be found in any letter case, and with spaces, hyphens, underscores and brackets all alike. */
void names_add_loosely(Names *names, const char *name, uint32_t index);
/* Its id both ways, and its name loosely. */
void names_add_item(Names *names, const char *id, const char *name, uint32_t index);
/* SITE_NONE if there is none, or more than one. */
uint32_t names_find(Names *names, const char *text);
