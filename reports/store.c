/* The user's file: opening it, and publishing the staged run into it. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reports/database.h"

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

/* Needs a transaction, as another process may be creating the tables. */
static bool holds_our_tables(store *results)
{
    int64_t objects = STORE_EXECUTE(results, "SELECT count(*) FROM file.sqlite_master");
    int64_t application = STORE_EXECUTE(results, "PRAGMA file.application_id");
    int64_t version = STORE_EXECUTE(results, "PRAGMA file.user_version");
    if (results->error.status != RPC_EXIT_OK || (objects == 0 && application == 0 && version == 0))
        return false;
    if (application != STORE_APPLICATION_ID || version < 1)
        return store_note(results, SQLITE_NOTADB);
    if (version > STORE_VERSION)
        return rpc_fail(&results->error, RPC_EXIT_INPUT,
                        "%s: written by a newer rpcsim (format %lld; this one reads up to %d)",
                        results->path, (long long)version, STORE_VERSION);
    store_probe_file_tables(results);
    return results->error.status == RPC_EXIT_OK;
}

bool store_find_tables(store *results)
{
    if (!results->has_tables && access(results->path, F_OK) == 0) {
        attach(results);
        STORE_EXECUTE(results, "BEGIN");
        results->has_tables = holds_our_tables(results);
        store_end_transaction(results);
    }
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

const char *store_file_table(store_table_id table)
{
    return table == TABLE_SETTINGS ? "setting_sets" : store_tables[table].name;
}

int64_t store_settings_id(const store *results)
{
    return (int64_t)(results->settings_hash >> 1);
}

void store_begin_writing(store *results)
{
    attach(results);
    if (results->command_id != 0 && !results->wrote_ahead)
        write_ahead(results);
    STORE_EXECUTE(results, "BEGIN IMMEDIATE");
    if (!results->has_tables && !holds_our_tables(results))
        store_create_file_tables(results);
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

int64_t store_insert_run(store *results, sqlite3_stmt *insert)
{
    sqlite3_bind_int64(insert, 1, results->writing_command_id);
    store_finish(results, insert);
    int64_t run_id = sqlite3_last_insert_rowid(results->db);
    if (results->writing_command_id == 0) {
        results->writing_command_id = run_id;
        STORE_EXECUTE(results,
                      "UPDATE file.runs SET command_id = id WHERE id = last_insert_rowid()");
    }
    return run_id;
}

/* Copies a staged table's rows into the file, with `id` in place of their run_id. */
static void copy_rows(store *results, store_table_id table, int64_t id)
{
    store_batch *batch = &results->batches[table];
    if (batch->added == 0)
        return;
    if (!batch->copy) {
        const char *name = store_tables[table].name;
        sqlite3_stmt *all = store_statement(results, "SELECT * FROM main.%s", name);
        sqlite3_str *columns = sqlite3_str_new(results->db);
        for (int i = 1; i < sqlite3_column_count(all); i++)
            sqlite3_str_appendf(columns, ", %s", sqlite3_column_name(all, i));
        const char *list = sqlite3_str_value(columns);
        batch->copy =
            store_statement(results, "INSERT OR FAIL INTO file.%s (%s%s) SELECT ?%s FROM main.%s",
                            store_file_table(table),
                            table == TABLE_SETTINGS ? "settings_id" : "run_id", list, list, name);
        sqlite3_free(sqlite3_str_finish(columns));
    }
    sqlite3_bind_int64(batch->copy, 1, id);
    store_finish(results, batch->copy);
}

static int64_t copy_run(store *results)
{
    int64_t settings_id = store_settings_id(results);
    sqlite3_stmt *known =
        store_statement(results, "SELECT 1 FROM file.setting_sets WHERE settings_id = ? LIMIT 1");
    sqlite3_bind_int64(known, 1, settings_id);
    if (!store_finish(results, known))
        copy_rows(results, TABLE_SETTINGS, settings_id);

    sqlite3_stmt *insert = store_statement(
        results,
        "INSERT INTO file.runs (command_id, settings_id, ran_at, detailed, " STORE_STAGED_COLUMNS
        ") "
        "SELECT ?, ?, " STORE_NOW ", 1, " STORE_STAGED_COLUMNS " FROM main.runs");
    sqlite3_bind_int64(insert, 2, settings_id);
    int64_t run_id = store_insert_run(results, insert);
    for (store_table_id table = 0; table < TABLE_SETTINGS; table++)
        copy_rows(results, table, run_id);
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
    store_flush(results);
    bool has_run = STORE_EXECUTE(results, "SELECT count(*) FROM main.runs") > 0;
    if (!store_status(results, problem))
        return false;
    if (!has_run)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s: no run is staged", results->path);

    store_begin_writing(results);
    int64_t id = copy_run(results);
    if (!store_end_writing(results, problem))
        return false;
    if (run_id)
        *run_id = id;
    return true;
}
