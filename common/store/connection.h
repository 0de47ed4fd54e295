/* The inside of a Store, for store.c, schema.c and sql.c alone. */
#pragma once

#include <pthread.h>

#include "store/sql.h"

struct Store {
    char *path;
    sqlite3 *database;
    GHashTable *statements;  /* by the address of their text */
    pthread_mutex_t writing; /* held from store_begin to store_end */
    Durability durability;   /* that the connection is set to */
    int owner_lock;          /* a descriptor of the file, or -1 in a reader */
};

/* Gives the connection's last error, and returns false. */
bool store_fail(const Store *store, Error *error);

/* Runs any number of statements, which take no values. */
bool store_script(Store *store, const char *statements, Error *error);

/* Fails, having changed nothing, unless this is an empty file or a database that we can read. */
bool schema_check(Store *store, int64_t *version, Error *error);
bool schema_is_current(int64_t version);
bool schema_migrate(Store *store, int64_t version, Error *error);
