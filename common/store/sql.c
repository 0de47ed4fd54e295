#include <math.h>

#include "store/connection.h"

static int bind_value(sqlite3_stmt *statement, int at, const SqlValue *value)
{
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, at, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, at, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text(statement, at, value->bytes, -1, SQLITE_STATIC);
    default:
        return sqlite3_bind_blob64(statement, at, value->bytes, value->size, SQLITE_STATIC);
    }
}

Rows sql_select(Store *store, Sql sql)
{
    Rows rows = {store, g_hash_table_lookup(store->statements, sql.text), SQLITE_OK};
    if (!rows.statement) {
        rows.result = sqlite3_prepare_v3(store->database, sql.text, -1, SQLITE_PREPARE_PERSISTENT,
                                         &rows.statement, NULL);
        if (rows.statement)
            g_hash_table_insert(store->statements, (char *)sql.text, rows.statement);
    }
    for (int i = 0; rows.result == SQLITE_OK && sql.values[i].type; i++)
        rows.result = bind_value(rows.statement, i + 1, &sql.values[i]);
    return rows;
}

bool rows_next(Rows *rows)
{
    if (rows->result == SQLITE_OK || rows->result == SQLITE_ROW)
        rows->result = sqlite3_step(rows->statement);
    return rows->result == SQLITE_ROW;
}

bool rows_finish(const Rows *rows, Error *error)
{
    return rows->result == SQLITE_ROW || rows->result == SQLITE_DONE ||
           store_fail(rows->store, error);
}

void rows_clear(Rows *rows)
{
    sqlite3_reset(rows->statement);
}

int64_t rows_int(const Rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

double rows_real(const Rows *rows, int column)
{
    return sqlite3_column_type(rows->statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(rows->statement, column);
}

const char *rows_text(const Rows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows->statement, column);
}

bool sql_get_int(Store *store, Sql sql, int64_t *value, Error *error)
{
    g_auto(Rows) rows = sql_select(store, sql);
    *value = rows_next(&rows) ? rows_int(&rows, 0) : 0;
    return rows_finish(&rows, error);
}

bool sql_run(Store *store, Sql sql, Error *error)
{
    int64_t ignored = 0;
    return sql_get_int(store, sql, &ignored, error);
}

bool sql_commit(Store *store, Durability durability, Sql sql, Error *error)
{
    return store_begin(store, durability, error) &&
           store_end(store, sql_run(store, sql, error), error);
}

int64_t sql_changed_rows(const Store *store)
{
    return sqlite3_changes64(store->database);
}

int64_t sql_new_id(const Store *store)
{
    return sqlite3_last_insert_rowid(store->database);
}
