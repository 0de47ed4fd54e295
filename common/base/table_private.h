/* What table.c, which splits rows, shares with table_values.c, which reads their fields. */
#pragma once

#include <csv.h>

#include "base/array.h"
#include "base/table.h"

/* What the fields have shown so far. It stands apart so that reading one leaves a table const. */
typedef struct {
    TableSpelling spelling;
    char found_mark;    /* for numbers that read both ways */
    char time_text[48]; /* rows come in runs of one time */
    WrittenTime time;
    GTimeZone *zone; /* in which, on `steady_day`, clocks stay at `steady_offset_s` */
    int32_t steady_day;
    double steady_offset_s;
    double previous_s;
} TableMemory;

struct Table {
    char *name;
    GBytes *bytes;
    const char *next, *end; /* what is left to parse */
    bool old_mac;           /* lines end in CR alone */
    struct csv_parser parser;
    size_t line;
    char separator;
    GStrv header;
    size_t column_count;

    ARRAY(char) row;             /* the fields, each ending in a NUL */
    ARRAY(size_t) field_offsets; /* into row */
    bool row_complete;
    bool row_waiting;      /* the current row is also the next */
    const char *fault;     /* why reading stopped early */
    size_t first_bad_line; /* of a file that is not text, or 0 */
    TableMemory *memory;
};

/* A second reader at the top of the same file, which does not know of the header. */
Table *table_reopen(const Table *table);

/* Whether it is a date in either order, or Unix time. */
bool table_holds_date(const char *text);
