/* From version 1, in which `ops` and `attempts` were tables. Their rows are staged again, run by
 * run, as if they had just happened. */
#include "reports/store/database.h"

static const char *text_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static void stage_attempts(store *results, store *stage, int64_t run_id, int64_t op_id)
{
    sqlite3_stmt *row = store_statement(
        results, "SELECT n, call, server, method, call_id, retry_count, start_us, end_us, outcome, "
                 "error FROM file.attempts WHERE run_id = ? AND op_id = ?");
    sqlite3_bind_int64(row, 1, run_id);
    sqlite3_bind_int64(row, 2, op_id);
    while (store_step(results, row))
        store_add_attempt(stage, &(store_attempt){.op_id = op_id,
                                                  .n = sqlite3_column_int64(row, 0),
                                                  .call = sqlite3_column_int64(row, 1),
                                                  .server = text_at(row, 2),
                                                  .method = text_at(row, 3),
                                                  .call_id = sqlite3_column_int64(row, 4),
                                                  .retry_count = sqlite3_column_int64(row, 5),
                                                  .start_us = sqlite3_column_int64(row, 6),
                                                  .end_us = sqlite3_column_int64(row, 7),
                                                  .outcome = store_read_outcome(row, 8),
                                                  .error = text_at(row, 9),
                                                  .sleep_us = -1});
}

static void stage_ops(store *results, store *stage, int64_t run_id)
{
    sqlite3_stmt *row = store_statement(
        results, "SELECT op_id, client, client_group, user, op, start_us, end_us, calls, attempts, "
                 "outcome, error, wait_us, connect_us, backoff_us, queue_us, service_us, "
                 "network_us FROM file.ops WHERE run_id = ?");
    sqlite3_bind_int64(row, 1, run_id);
    while (store_step(results, row)) {
        store_op op = {.op_id = sqlite3_column_int64(row, 0),
                       .client = text_at(row, 1),
                       .client_group = text_at(row, 2),
                       .user = text_at(row, 3),
                       .op = text_at(row, 4),
                       .start_us = sqlite3_column_int64(row, 5),
                       .end_us = sqlite3_column_int64(row, 6),
                       .calls = sqlite3_column_int64(row, 7),
                       .attempts = sqlite3_column_int64(row, 8),
                       .outcome = store_read_outcome(row, 9),
                       .error = text_at(row, 10),
                       .wait_us = sqlite3_column_int64(row, 11),
                       .connect_us = sqlite3_column_int64(row, 12),
                       .backoff_us = sqlite3_column_int64(row, 13),
                       .queue_us = sqlite3_column_int64(row, 14),
                       .service_us = sqlite3_column_int64(row, 15),
                       .network_us = sqlite3_column_int64(row, 16)};
        stage_attempts(results, stage, run_id, op.op_id);
        store_add_op(stage, &op);
    }
}

void store_migrate(store *results)
{
    STORE_EXECUTE(results, "ALTER TABLE file.runs ADD COLUMN variant TEXT");
    STORE_EXECUTE(results, "ALTER TABLE file.runs ADD COLUMN format INTEGER DEFAULT 1");
    store_create_file_tables(results, 1);
    store *stage = store_open_stage(&results->error);
    sqlite3_stmt *run = store_statement(results, "SELECT DISTINCT run_id FROM file.ops");
    while (store_step(results, run)) {
        int64_t run_id = sqlite3_column_int64(run, 0);
        store_begin(stage);
        stage_ops(results, stage, run_id);
        store_settle_ops(stage);
        for (store_table_id table = 0; table < FIRST_SHARED_TABLE; table++)
            store_insert_staged(results, TARGET_FILE, table, run_id, stage);
        store_status(stage, &results->error);
    }
    store_close(stage);
    STORE_EXECUTE(results, "DROP TABLE file.ops");
    STORE_EXECUTE(results, "DROP TABLE file.attempts");
    store_create_file_views(results, 1);
}
