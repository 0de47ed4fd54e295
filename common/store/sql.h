/*
 * Statements on a Store. Values are always bound, never spliced into the text, which must be a
 * string literal: each is prepared once, and found again by its address.
 *
 *     g_auto(Rows) rows = sql_select(store, SQL("SELECT a FROM t WHERE b = ?", sql_int(b)));
 *     while (rows_next(&rows)) ...
 *     return rows_finish(&rows, error);
 */
#pragma once

#include <sqlite3.h>

#include "store/store.h"

typedef struct {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list */
    int64_t integer;
    double real;
    const void *bytes;
    size_t size;
} SqlValue;

typedef struct {
    const char *text;
    const SqlValue *values;
} Sql;

#define SQL(...) SQL_AND_VALUES(__VA_ARGS__, {0})
#define SQL_AND_VALUES(text, ...) ((Sql){"" text, (const SqlValue[]){__VA_ARGS__}})

/* NAN and a null pointer are stored as NULL. Text and bytes must outlive the statement's rows. */
#define sql_int(value) ((SqlValue){SQLITE_INTEGER, .integer = (value)})
#define sql_real(value) ((SqlValue){SQLITE_FLOAT, .real = (value)})
#define sql_text(text) ((SqlValue){SQLITE_TEXT, .bytes = (text)})
#define sql_blob(data, length) ((SqlValue){SQLITE_BLOB, .bytes = (data), .size = (length)})

typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    int result;
} Rows;

/* A statement cannot be used again until its rows are cleared. */
Rows sql_select(Store *store, Sql sql);
bool rows_next(Rows *rows);
/* Whether all has gone well so far. */
bool rows_finish(const Rows *rows, Error *error);
void rows_clear(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)

/* NULL reads as 0, NAN and a null pointer. Text lasts until the next row. */
int64_t rows_int(const Rows *rows, int column);
double rows_real(const Rows *rows, int column);
const char *rows_text(const Rows *rows, int column);

bool sql_run(Store *store, Sql sql, Error *error);
/* Runs one statement as a transaction of its own. */
bool sql_commit(Store *store, Durability durability, Sql sql, Error *error);
/* The first column of the first row; 0 if there is none. */
bool sql_get_int(Store *store, Sql sql, int64_t *value, Error *error);

/* Of the last statement that wrote. */
int64_t sql_changed_rows(const Store *store);
int64_t sql_new_id(const Store *store);
