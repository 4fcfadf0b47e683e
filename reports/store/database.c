/* The connection, its statements and its errors. */
#include "reports/store/database.h"

#include <stdio.h>
#include <string.h>

typedef struct kept_statement {
    rpc_map_entry entry;
    sqlite3_stmt *statement;
} kept_statement;

store *store_create(rpc_problem *problem)
{
    store *results = calloc(1, sizeof *results);
    if (!results) {
        rpc_fail(problem, RPC_EXIT_MACHINE, "out of memory");
        return NULL;
    }
    results->path = "the staged run";
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (store_note(results, sqlite3_open_v2("", &results->db, flags, NULL))) {
        sqlite3_busy_timeout(results->db, STORE_BUSY_TIMEOUT_MS);
        sqlite3_db_config(results->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
        /* Set once, because changing the authorizer throws away every prepared statement. */
        sqlite3_set_authorizer(results->db, store_authorize, results);
    }
    STORE_EXECUTE(results, "PRAGMA main.journal_mode = OFF");
    STORE_EXECUTE(results, "PRAGMA main.secure_delete = OFF");
    /* In KiB. What is staged is written once and read once, in order. */
    STORE_EXECUTE(results, "PRAGMA main.cache_size = -512");

    if (store_status(results, problem))
        return results;
    store_close(results);
    return NULL;
}

void store_close(store *results)
{
    if (!results)
        return;
    store_forget_ops(results);
    for (kept_statement *kept = rpc_map_first(&results->statements); kept;
         kept = rpc_map_next(kept))
        sqlite3_finalize(kept->statement);
    if (results->wrote_ahead) {
        /* A plain file can be read from a read-only folder. This fails, harmlessly, while
         * another process has the file open. */
        sqlite3_busy_timeout(results->db, 0);
        sqlite3_exec(results->db, "PRAGMA file.journal_mode = DELETE", NULL, NULL, NULL);
    }
    sqlite3_close(results->db);

    rpc_heap_sweep(&results->heap);
    free(results);
}

bool store_note(store *results, int code)
{
    if (results->error.status != RPC_EXIT_OK)
        return false;
    const char *cause = sqlite3_errmsg(results->db);
    switch (code) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return true;
    case SQLITE_NOTADB:
        return rpc_fail(&results->error, RPC_EXIT_INPUT, "%s: not an rpcsim results database",
                        results->path);
    case SQLITE_CORRUPT:
    case SQLITE_ERROR: /* a table or column is missing */
        return rpc_fail(&results->error, RPC_EXIT_INPUT, "%s: the database is damaged (%s)",
                        results->path, cause);
    default:
        return rpc_fail(&results->error, RPC_EXIT_MACHINE, "%s: %s", results->path, cause);
    }
}

bool store_status(const store *results, rpc_problem *problem)
{
    if (results->error.status == RPC_EXIT_OK)
        return true;
    *problem = results->error;
    return false;
}

sqlite3_stmt *store_statement(store *results, const char *format, ...)
{
    if (results->error.status != RPC_EXIT_OK)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    char *sql = rpc_vformat(&results->heap, format, arguments);
    va_end(arguments);

    kept_statement *kept = rpc_map_find(&results->statements, sql, strlen(sql));
    sqlite3_stmt *statement = kept ? kept->statement : NULL;
    if (kept || !store_note(results, sqlite3_prepare_v2(results->db, sql, -1, &statement, NULL))) {
        rpc_free(sql);
        return statement;
    }
    kept = RPC_NEW(&results->heap, kept_statement);
    kept->statement = statement;
    rpc_map_add(&results->statements, &results->heap, kept, sql, strlen(sql));
    return statement;
}

bool store_step(store *results, sqlite3_stmt *statement)
{
    if (results->error.status == RPC_EXIT_OK) {
        int code = sqlite3_step(statement);
        if (code == SQLITE_ROW)
            return true;
        store_note(results, code);
    }
    sqlite3_reset(statement);
    return false;
}

int64_t store_finish(store *results, sqlite3_stmt *statement)
{
    int64_t value = 0;
    while (store_step(results, statement))
        value = sqlite3_column_int64(statement, 0);
    return value;
}

const char *store_copy_column(rpc_heap *heap, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return rpc_copy_text(heap, text ? text : "");
}

void store_end_transaction(store *results)
{
    STORE_EXECUTE(results, "COMMIT");
    if (!sqlite3_get_autocommit(results->db))
        sqlite3_exec(results->db, "ROLLBACK", NULL, NULL, NULL);
}
