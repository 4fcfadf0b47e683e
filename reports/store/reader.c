/* Reading a published run back. Its ops come without the joins and copies of text that the view
 * `ops` makes. */
#include "reports/store/database.h"

store_outcome store_read_outcome(sqlite3_stmt *row, int column)
{
    const char *name = (const char *)sqlite3_column_text(row, column);
    store_outcome outcome = STORE_OK;
    while (outcome < STORE_PENDING && (!name || strcmp(name, store_outcome_names[outcome]) != 0))
        outcome++;
    return outcome;
}

static const char *copy_unless_null(rpc_heap *heap, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? rpc_copy_text(heap, text) : NULL;
}

/* An array of store_op, in which kind N is item N - 1. */
static rpc_buffer read_kinds(store *results, int64_t run_id, rpc_heap *heap)
{
    sqlite3_stmt *row =
        store_statement(results, "SELECT client, client_group, user, op, calls, attempts, outcome, "
                                 "error FROM file.op_kinds WHERE run_id = ? ORDER BY seq");
    sqlite3_bind_int64(row, 1, run_id);
    rpc_buffer kinds = {0};
    while (store_step(results, row)) {
        store_op kind = {.client = copy_unless_null(heap, row, 0),
                         .client_group = copy_unless_null(heap, row, 1),
                         .user = copy_unless_null(heap, row, 2),
                         .op = copy_unless_null(heap, row, 3),
                         .calls = sqlite3_column_int64(row, 4),
                         .attempts = sqlite3_column_int64(row, 5),
                         .outcome = store_read_outcome(row, 6),
                         .error = copy_unless_null(heap, row, 7)};
        rpc_buffer_append(&kinds, heap, &kind, sizeof kind);
    }
    return kinds;
}

void store_each_op(store *results, int64_t run_id, void (*visit)(void *context, const store_op *op),
                   void *context)
{
    rpc_heap heap = {0};
    rpc_buffer kinds = read_kinds(results, run_id, &heap);
    sqlite3_stmt *row = store_statement(
        results, "SELECT op_id, kind, start_us, latency_us, wait_us, connect_us, backoff_us, "
                 "queue_us, service_us FROM file.packed_ops WHERE run_id = ? ORDER BY op_id");
    sqlite3_bind_int64(row, 1, run_id);
    while (store_step(results, row)) {
        size_t index = (size_t)sqlite3_column_int64(row, 1) - 1;
        if (index >= kinds.size / sizeof(store_op)) {
            rpc_fail(&results->error, RPC_EXIT_INPUT,
                     "%s: the database is damaged (an op has no kind)", results->path);
            continue;
        }
        store_op *op = (store_op *)(void *)kinds.bytes + index;
        op->op_id = sqlite3_column_int64(row, 0);
        op->start_us = sqlite3_column_int64(row, 2);
        op->network_us = sqlite3_column_int64(row, 3);
        op->end_us = op->start_us + op->network_us;
        int64_t *parts_us[] = {&op->wait_us, &op->connect_us, &op->backoff_us, &op->queue_us,
                               &op->service_us};
        for (int i = 0; i < (int)RPC_COUNT(parts_us); i++) {
            *parts_us[i] = sqlite3_column_int64(row, 4 + i);
            op->network_us -= *parts_us[i];
        }
        visit(context, op);
    }
    rpc_heap_sweep(&heap);
}

bool store_read_run(store *results, int64_t run_id, store_run *run, rpc_heap *heap,
                    rpc_problem *problem)
{
    *run = (store_run){0};
    if (store_find_tables(results)) {
        sqlite3_stmt *row =
            store_statement(results, "SELECT " STORE_STAGED_COLUMNS " FROM file.runs WHERE id = ?");
        sqlite3_bind_int64(row, 1, run_id);
        while (store_step(results, row))
            *run = (store_run){
                .scenario = store_copy_column(heap, row, 0),
                .seed = (uint64_t)sqlite3_column_int64(row, 1),
                .transport = store_copy_column(heap, row, 2),
                .passed = sqlite3_column_int(row, 3),
                .digest = store_copy_column(heap, row, 4),
                .version = store_copy_column(heap, row, 5),
                .rpcs = sqlite3_column_int64(row, 6),
                .duration_us = sqlite3_column_int64(row, 7),
                .wall_us = sqlite3_column_int64(row, 8),
                .path = store_copy_column(heap, row, 9),
                .resolved = store_copy_column(heap, row, 10),
                .variant = sqlite3_column_text(row, 11) ? store_copy_column(heap, row, 11) : NULL,
                .format = sqlite3_column_int64(row, 12)};
    }
    return store_status(results, problem) &&
           (run->scenario || rpc_fail(problem, RPC_EXIT_INPUT, "%s: there is no run %lld",
                                      results->path, (long long)run_id));
}
