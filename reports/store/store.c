/* The user's file: opening it, and publishing the staged run into it. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reports/store/database.h"

static void attach(store *results)
{
    if (results->attached)
        return;
    /* With a leading "./", SQLite cannot take the name for a URI or for ":memory:". */
    char *name =
        rpc_format(&results->heap, "%s%s", results->path[0] == '/' ? "" : "./", results->path);
    sqlite3_stmt *statement = store_statement(results, "ATTACH ? AS file");
    sqlite3_bind_text(statement, 1, name, -1, SQLITE_TRANSIENT);
    rpc_free(name);
    store_finish(results, statement);
    results->attached = results->error.status == RPC_EXIT_OK;
}

/* 0 if the file is empty, or on an error. Needs a transaction, as another process may be creating
 * the tables. */
static int read_version(store *results)
{
    int64_t objects = STORE_EXECUTE(results, "SELECT count(*) FROM file.sqlite_master");
    int64_t application = STORE_EXECUTE(results, "PRAGMA file.application_id");
    int64_t version = STORE_EXECUTE(results, "PRAGMA file.user_version");
    if (results->error.status != RPC_EXIT_OK || (objects == 0 && application == 0 && version == 0))
        return 0;
    if (application != STORE_APPLICATION_ID || version < 1)
        store_note(results, SQLITE_NOTADB);
    else if (version > STORE_VERSION)
        rpc_fail(&results->error, RPC_EXIT_INPUT,
                 "%s: written by a newer rpcsim (format %lld; this one reads up to %d)",
                 results->path, (long long)version, STORE_VERSION);
    else
        store_probe_file_tables(results, (int)version);
    return results->error.status == RPC_EXIT_OK ? (int)version : 0;
}

/* Puts a temporary copy in the file's place. */
static void attach_copy(store *results)
{
    sqlite3 *original;
    int code = sqlite3_open_v2(sqlite3_db_filename(results->db, "file"), &original,
                               SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(original, STORE_BUSY_TIMEOUT_MS);
    STORE_EXECUTE(results, "DETACH file");
    STORE_EXECUTE(results, "ATTACH '' AS file");
    if (code == SQLITE_OK && results->error.status == RPC_EXIT_OK) {
        sqlite3_backup *copy = sqlite3_backup_init(results->db, "file", original, "main");
        code = copy ? sqlite3_backup_step(copy, -1) : sqlite3_errcode(results->db);
        sqlite3_backup_finish(copy);
    }
    store_note(results, code);
    sqlite3_close(original);
}

bool store_find_tables(store *results)
{
    if (results->has_tables || access(results->path, F_OK) != 0)
        return results->has_tables;
    attach(results);
    STORE_EXECUTE(results, "BEGIN");
    int version = read_version(results);
    store_end_transaction(results);
    if (version != 0 && version < STORE_VERSION) {
        if (results->access == STORE_READ)
            attach_copy(results);
        store_begin_writing(results);
        store_end_transaction(results);
    }
    results->has_tables = version != 0 && results->error.status == RPC_EXIT_OK;
    return results->has_tables;
}

static bool check_path(store *results, rpc_problem *problem)
{
    const char *path = results->path;
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!*path)
        return rpc_fail(problem, RPC_EXIT_INPUT, "the database's file name is empty");
    if (!exists && results->access == STORE_READ)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: %s", path, strerror(errno));
    if (!exists && errno != ENOENT)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "%s: %s", path, strerror(errno));
    /* SQLite would take a file of one byte for an empty one, and overwrite it. */
    if (exists ? !S_ISREG(status.st_mode) || status.st_size == 1 : path[strlen(path) - 1] == '/')
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: not an rpcsim results database", path);
    if (results->access == STORE_READ)
        return true;
    /* The journal goes beside the file, so the folder must be writable as well. */
    const char *folder = dirname(rpc_copy_text(&results->heap, path));
    if (access(folder, W_OK | X_OK) != 0)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot write in %s: %s", path, folder,
                        strerror(errno));
    if (exists && access(path, R_OK | W_OK) != 0)
        return rpc_fail(problem, RPC_EXIT_MACHINE, "%s: cannot write: %s", path, strerror(errno));
    return true;
}

store *store_open(const char *path, store_access access, rpc_problem *problem)
{
    store *results = store_create(problem);
    if (!results)
        return NULL;
    results->path = rpc_copy_text(&results->heap, path);
    results->access = access;
    if (check_path(results, problem)) {
        store_find_tables(results);
        if (store_status(results, problem))
            return results;
    }
    store_close(results);
    return NULL;
}

store *store_open_stage(rpc_problem *problem)
{
    store *results = store_create(problem);
    if (results)
        results->is_stage_only = true;
    return results;
}

/* A rollback journal writes a large run only once, but waits for the disk at every commit. From
 * its second run on, a command uses a write-ahead log, which is as safe and does not wait. */
static void write_ahead(store *results)
{
    /* If another process is in the way, this run commits the slow way and the next tries again. */
    results->wrote_ahead = sqlite3_exec(results->db,
                                        "PRAGMA file.journal_mode = WAL;"
                                        "PRAGMA file.synchronous = NORMAL;"
                                        "PRAGMA wal_autocheckpoint = 4000",
                                        NULL, NULL, NULL) == SQLITE_OK;
}

void store_begin_writing(store *results)
{
    attach(results);
    if (results->command_id != 0 && !results->wrote_ahead)
        write_ahead(results);
    STORE_EXECUTE(results, "BEGIN IMMEDIATE");
    /* Since the last transaction, a newer rpcsim may have upgraded the file. */
    bool is_current =
        results->has_tables && STORE_EXECUTE(results, "PRAGMA file.user_version") == STORE_VERSION;
    int version = is_current ? STORE_VERSION : read_version(results);
    if (version == 0) {
        store_create_file_tables(results, 0);
        store_create_file_views(results, 0);
    } else if (version < STORE_VERSION) {
        store_migrate(results);
    }
    results->writing_command_id = results->command_id;
}

bool store_end_writing(store *results, rpc_problem *problem)
{
    store_end_transaction(results);
    if (!store_status(results, problem))
        return false;
    results->has_tables = true;
    results->command_id = results->writing_command_id;
    return true;
}

static int64_t insert_staged_run(store *results)
{
    int64_t settings_id = store_settings_id(results);
    rpc_buffer row = {0};
    store_put_run(results, true, &row, &results->heap);
    int64_t run_id = store_insert_run(results, settings_id, &(rpc_bytes){row.bytes, row.size});
    rpc_buffer_free(&row);
    store_table_id end =
        store_has_settings(results, settings_id) ? FIRST_SHARED_TABLE : TABLE_COUNT;
    for (store_table_id table = 0; table < end; table++)
        store_insert_staged(results, TARGET_FILE, table,
                            table < FIRST_SHARED_TABLE ? run_id : settings_id, results);
    return run_id;
}

bool store_publish(store *results, int64_t *run_id, rpc_problem *problem)
{
    if (results->is_stage_only) {
        if (run_id)
            *run_id = 0;
        return store_status(results, problem);
    }
    if (results->access != STORE_APPEND)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: opened only for reading", results->path);
    store_settle_ops(results);
    if (!store_status(results, problem))
        return false;
    if (!results->staged_run.size)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: no run is staged", results->path);

    store_begin_writing(results);
    int64_t id = insert_staged_run(results);
    if (!store_end_writing(results, problem))
        return false;
    if (run_id)
        *run_id = id;
    return true;
}
