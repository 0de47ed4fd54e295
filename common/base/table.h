/*
 * Reads and writes CSV, over libcsv. Reading takes a file as spreadsheets save it: commas,
 * semicolons, tabs or bars, a byte-order mark, empty rows, a title above the header, and column
 * names in any letter case. Every error names the file and the line.
 *
 *     g_autoptr(Table) table = table_open(path, error);
 *     if (!table || !table_find_header(table, TABLE_COLUMNS("time", "value"), error)) ...
 *     int value = table_column(table, "value");
 *     while (table_next(table)) ...
 *     return table_finish(table, error);
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

#define TABLE_MAX_BYTES ((size_t)4 << 30)
#define TABLE_COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct Table Table;

Table *table_open(const char *path, Error *error);
/* `name` stands for the file in errors. */
Table *table_from_bytes(const char *name, GBytes *bytes);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Moves to the first row that holds all of `names`, which also settles the separator. */
bool table_find_header(Table *table, const char *const *names, Error *error);

/* The index of a column, or -1. */
int table_column(const Table *table, const char *name);

/* Moves to the next row that is not empty. False at the end, and at a malformed row. */
bool table_next(Table *table);

/* After table_next returned false: whether that was the end of a well-formed file. */
bool table_finish(const Table *table, Error *error);

/* A field of the current row, trimmed; "" for column -1. It lasts until the next row. */
const char *table_text(const Table *table, int column);
bool table_number(const Table *table, int column, double *value, Error *error);
/* A time with no offset is taken in `zone`. */
bool table_time(Table *table, int column, GTimeZone *zone, double *time_s, Error *error);

/* Puts the file and the current line before the error's message, and returns false. */
bool table_locate(const Table *table, Error *error);
#define table_fail(table, error, ...)                                                              \
    (error_format(error, __VA_ARGS__), table_locate(table, error), error_false())

/* Writes one field, quoted if need be, so that no spreadsheet takes it for a formula. */
void table_write_text(FILE *output, const char *text);
