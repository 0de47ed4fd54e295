/* The CSV files of counts, fixes, tracks and visits; docs/files.md gives their columns. */
#pragma once

#include <stdio.h>

#include "base/table.h"
#include "feed/observation.h"
#include "feed/visits.h"

/* What some publishers write for a count that is missing. */
#define FILES_GAP_COUNT (-1)

typedef enum { TIME_MARKS_UNKNOWN, TIME_MARKS_START, TIME_MARKS_END } TimeMarks;

/* A zeroed one reads a file by what it shows. */
typedef struct {
    void (*note)(const char *finding); /* told of whatever was left out; may be NULL */
    GTimeZone *zone;                   /* of times without an offset; NULL is the site's */
    TableSpelling spelling;
    TimeMarks time_marks;  /* which end of a count's interval its time is */
    double interval_s;     /* 0 is each sensor's own */
    GStrv columns;         /* names for all the columns, in place of a header */
    GStrv renames;         /* each NAME=ID: the sensor that a name in the file stands for */
    gboolean skip_unknown; /* rows of sensors that the site does not have are not an error */
} FileOptions;

/* Each adds to what is there. Observations are then in order of time, and each is there once. */
bool files_read_observations(const char *path, const Site *site, const FileOptions *options,
                             Observations *observations, Error *error);
bool files_read_tracks(const char *path, const Site *site, const FileOptions *options,
                       Observations *tracks, Error *error);
bool files_read_visits(const char *path, const Site *site, const FileOptions *options,
                       Visits *visits, Error *error);

/* Counts for which there is no site yet. Their `sensor` is an index into `names`, which it fills.
 */
bool files_read_counts(const char *path, const FileOptions *options, GPtrArray *names,
                       Observations *counts, Error *error);

/* The columns that the site's sensors need, and with `spans`, one for each count's own interval. */
void files_write_heading(FILE *output, const Site *site, bool spans);
/* Rows in those columns, which the reader takes back. */
void files_write_rows(FILE *output, const Site *site, bool spans, const Observations *observations);
/* Both at once, with spans if any count has its own. */
void files_write_all(FILE *output, const Site *site, const Observations *observations);
