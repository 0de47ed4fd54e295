/*
 * A published experiment that `throng experiment --study NAME` repeats. A study is a file
 * study_NAME.c that defines `const Study NAME_study`; the build adds it to the table.
 */
#pragma once

#include "tools/throng/command.h"

typedef struct {
    size_t runs; /* repetitions of each setting; 0: as many as were published */
    uint64_t seed;
    Pool *pool;
} StudyOptions;

typedef struct {
    const char *name;
    const char *summary; /* one line */
    /* Prints a CSV table of our figures beside the published ones. */
    bool (*run)(const StudyOptions *options, Error *error);
} Study;

extern const Study *const studies[]; /* ends in NULL */

const Study *study_find(const char *name, Error *error);
