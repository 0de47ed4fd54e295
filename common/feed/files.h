/* The CSV files of counts, fixes, tracks and visits; docs/files.md gives their columns. */
#pragma once

#include <stdio.h>

#include "feed/observation.h"
#include "feed/visits.h"

typedef struct {
    void (*note)(const char *finding); /* told of rows that were left out; may be NULL */
} FileOptions;

/* Each adds to what is there. Observations are then in order of time. */
bool files_read_observations(const char *path, const Site *site, const FileOptions *options,
                             Observations *observations, Error *error);
bool files_read_tracks(const char *path, const Site *site, const FileOptions *options,
                       Observations *tracks, Error *error);
bool files_read_visits(const char *path, const Site *site, const FileOptions *options,
                       Visits *visits, Error *error);

/* The columns that the site's sensors need, and rows in them that the reader takes back. */
void files_write_header(FILE *output, const Site *site);
void files_write_observation(FILE *output, const Site *site, const Observation *observation);
