/* Putting rows that are bytes into SQLite's tables. */
#include "reports/store/database.h"

enum {
    BATCH_ROWS = 32,          /* larger batches are no faster */
    MIN_BATCHED_BYTES = 8192, /* for less, preparing the long statement costs more than it saves */
    FIRST_VALUE = 2,          /* the parameter before it is the owner's id */
};

static sqlite3_stmt *prepare(store *results, store_target target, store_table_id id, int row_count)
{
    const store_table *table = &store_tables[id];
    sqlite3_str *rows = sqlite3_str_new(results->db);
    for (int row = 0; row < row_count; row++) {
        sqlite3_str_appendall(rows, row == 0 ? "(?1" : ",(?1");
        for (int i = 0; i < results->inserts[target][id].column_count; i++)
            sqlite3_str_appendall(rows, ",?");
        sqlite3_str_appendall(rows, ")");
    }
    /* These need no journal to undo half a statement. */
    sqlite3_stmt *insert = store_statement(
        results, "INSERT OR %s INTO %s.%s VALUES %s", table->view ? "IGNORE" : "FAIL",
        target == TARGET_FILE ? "file" : "main",
        target == TARGET_STAGE && table->view ? table->view : table->name, sqlite3_str_value(rows));
    sqlite3_free(sqlite3_str_finish(rows));
    return insert;
}

static void insert_batches(store *results, store_target target, store_table_id table,
                           int64_t owner_id, rpc_bytes *rows)
{
    store_inserts *inserts = &results->inserts[target][table];
    int value_count = BATCH_ROWS * inserts->column_count;
    if (!inserts->many) {
        size_t size = (size_t)(FIRST_VALUE + value_count) * sizeof *inserts->bound;
        inserts->bound = memset(rpc_resize(&results->heap, inserts->bound, size), -1, size);
        inserts->many = prepare(results, target, table, BATCH_ROWS);
    }
    sqlite3_bind_int64(inserts->many, 1, owner_id);
    while (row_bind(inserts->many, FIRST_VALUE, value_count, inserts->bound, rows))
        store_finish(results, inserts->many);
}

void store_insert_rows(store *results, store_target target, store_table_id table, int64_t owner_id,
                       rpc_bytes rows)
{
    store_inserts *inserts = &results->inserts[target][table];
    if (rows.size == 0)
        return;
    if (!inserts->one) {
        inserts->column_count = 1;
        for (const char *each = store_tables[table].columns; *each; each++)
            inserts->column_count += *each == ',';
        inserts->one = prepare(results, target, table, 1);
    }
    if (rows.size >= MIN_BATCHED_BYTES)
        insert_batches(results, target, table, owner_id, &rows);
    sqlite3_bind_int64(inserts->one, 1, owner_id);
    while (row_bind(inserts->one, FIRST_VALUE, inserts->column_count, NULL, &rows))
        store_finish(results, inserts->one);
}

typedef struct destination {
    store *results;
    store_target target;
    int64_t owner_id;
} destination;

static void insert_chunk(void *context, store_table_id table, rpc_bytes rows)
{
    const destination *to = context;
    store_insert_rows(to->results, to->target, table, to->owner_id, rows);
}

void store_insert_staged(store *results, store_target target, store_table_id table,
                         int64_t owner_id, store *stage)
{
    size_t skipped_bytes = target == TARGET_STAGE ? stage->staged[table].loaded_bytes : 0;
    store_each_chunk(stage, table, skipped_bytes, insert_chunk,
                     &(destination){results, target, owner_id});
}

void store_put_run(store *results, bool is_detailed, rpc_buffer *row, rpc_heap *heap)
{
    row_put(row, heap, (const cell[]){CELL_NULL, CELL_NUMBER(is_detailed)}, 2);
    rpc_buffer_append(row, heap, results->staged_run.bytes, results->staged_run.size);
}

int64_t store_insert_run(store *results, int64_t settings_id, rpc_bytes *row)
{
    sqlite3_stmt *insert = store_statement(
        results, "%s",
        "INSERT OR FAIL INTO file.runs (command_id, settings_id, ran_at, "
        "detailed, " STORE_STAGED_COLUMNS ") "
        "VALUES (?, ?, ifnull(?, strftime('%Y-%m-%dT%H:%M:%SZ')), ?, " STORE_STAGED_MARKS ")");
    sqlite3_bind_int64(insert, 1, results->writing_command_id);
    sqlite3_bind_int64(insert, 2, settings_id);
    row_bind(insert, 3, 2 + STORE_STAGED_COUNT, NULL, row);
    store_finish(results, insert);
    int64_t run_id = sqlite3_last_insert_rowid(results->db);
    if (results->writing_command_id == 0) {
        results->writing_command_id = run_id;
        STORE_EXECUTE(results,
                      "UPDATE file.runs SET command_id = id WHERE id = last_insert_rowid()");
    }
    return run_id;
}

bool store_has_settings(store *results, int64_t settings_id)
{
    sqlite3_stmt *known =
        store_statement(results, "SELECT 1 FROM file.setting_sets WHERE settings_id = ? LIMIT 1");
    sqlite3_bind_int64(known, 1, settings_id);
    return store_finish(results, known);
}
