#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/connection.h"

enum { BUSY_WAIT_MS = 1000, FILE_MODE = 0640 };

/* sqlite3_system_errno does not hear of a failed commit, but the log's own file does. */
static int system_cause(sqlite3 *database)
{
    sqlite3_file *log = NULL;
    int cause = 0;
    if (sqlite3_extended_errcode(database) == SQLITE_IOERR_WRITE &&
        sqlite3_file_control(database, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log) == SQLITE_OK &&
        log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause ? cause : sqlite3_system_errno(database);
}

bool store_fail(const Store *store, Error *error)
{
    int result = sqlite3_errcode(store->database);
    int cause =
        result == SQLITE_IOERR || result == SQLITE_CANTOPEN ? system_cause(store->database) : 0;
    return error_set(error, "%s: %s", store->path,
                     cause ? g_strerror(cause) : sqlite3_errmsg(store->database));
}

bool store_script(Store *store, const char *statements, Error *error)
{
    return sqlite3_exec(store->database, statements, NULL, NULL, NULL) == SQLITE_OK ||
           store_fail(store, error);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static Store *store_create(const char *path)
{
    Store *store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    store->owner_lock = -1;
    pthread_mutex_init(&store->writing, NULL);
    return store;
}

static bool connect_to_file(Store *store, int mode, Error *error)
{
    /* SQLite gives names such as ":memory:" a meaning, but no absolute path. */
    g_autofree char *file = g_canonicalize_filename(store->path, NULL);
    if (sqlite3_open_v2(file, &store->database, mode | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return store_fail(store, error);
    sqlite3_busy_timeout(store->database, BUSY_WAIT_MS);
    return true;
}

static bool become_owner(Store *store, Error *error)
{
    store->owner_lock = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_MODE);
    if (store->owner_lock >= 0 && flock(store->owner_lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return error_set(error, "%s: %s", store->path,
                     errno == EWOULDBLOCK ? "another throngd is using it" : g_strerror(errno));
}

Store *store_open(const char *path, Error *error)
{
    g_autoptr(Store) store = store_create(path);
    int64_t version = 0;
    bool opened = become_owner(store, error) &&
                  connect_to_file(store, SQLITE_OPEN_READWRITE, error) &&
                  schema_check(store, &version, error) &&
                  store_script(store,
                               "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                               "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 33554432",
                               error) &&
                  schema_migrate(store, version, error);
    return opened ? g_steal_pointer(&store) : NULL;
}

Store *store_open_reader(const char *path, Error *error)
{
    g_autoptr(Store) store = store_create(path);
    int64_t version = 0;
    if (!connect_to_file(store, SQLITE_OPEN_READONLY, error) ||
        !schema_check(store, &version, error))
        return NULL;
    if (schema_is_current(version))
        return g_steal_pointer(&store);
    error_format(error, "%s: %s", path,
                 version ? "made by an older Throng; start throngd on it to bring it up to date"
                         : "empty; throngd has not run on it");
    return NULL;
}

void store_close(Store *store)
{
    if (!store)
        return;
    g_hash_table_destroy(store->statements);
    sqlite3_close(store->database);
    /* Last, since closing any descriptor of the file drops SQLite's own locks on it. */
    if (store->owner_lock >= 0)
        close(store->owner_lock);
    pthread_mutex_destroy(&store->writing);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const Store *store)
{
    return store->path;
}

static bool set_durability(Store *store, Durability durability, Error *error)
{
    const char *pragma =
        durability == STORE_SYNCED ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL";
    if (durability != store->durability && !store_script(store, pragma, error))
        return false;
    store->durability = durability;
    return true;
}

/* SQLite would go on writing to a file that has lost its name, and no later run would find it. */
static bool is_in_place(Store *store, Error *error)
{
    int moved = 0;
    sqlite3_file_control(store->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved ||
           error_set(error, "%s: was removed or replaced; put it back, or restart", store->path);
}

bool store_begin(Store *store, Durability durability, Error *error)
{
    pthread_mutex_lock(&store->writing);
    if ((durability == STORE_UNSYNCED || is_in_place(store, error)) &&
        set_durability(store, durability, error) && sql_run(store, SQL("BEGIN IMMEDIATE"), error))
        return true;
    pthread_mutex_unlock(&store->writing);
    return false;
}

bool store_end(Store *store, bool succeeded, Error *error)
{
    bool committed = succeeded && sql_run(store, SQL("COMMIT"), error);
    if (!sqlite3_get_autocommit(store->database))
        sql_run(store, SQL("ROLLBACK"), &(Error){""});
    pthread_mutex_unlock(&store->writing);
    return committed;
}

bool store_empty_log(Store *store, Error *error)
{
    pthread_mutex_lock(&store->writing);
    bool emptied = sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE,
                                             NULL, NULL) == SQLITE_OK ||
                   store_fail(store, error);
    pthread_mutex_unlock(&store->writing);
    return emptied;
}

bool store_get_note(Store *store, const char *name, char **value, Error *error)
{
    g_auto(Rows) rows =
        sql_select(store, SQL("SELECT value FROM notes WHERE name = ?", sql_text(name)));
    *value = rows_next(&rows) ? g_strdup(rows_text(&rows, 0)) : NULL;
    return rows_finish(&rows, error);
}

bool store_set_note(Store *store, const char *name, const char *value, Error *error)
{
    return sql_run(store,
                   value ? SQL("REPLACE INTO notes VALUES (?, ?)", sql_text(name), sql_text(value))
                         : SQL("DELETE FROM notes WHERE name = ?", sql_text(name)),
                   error);
}
