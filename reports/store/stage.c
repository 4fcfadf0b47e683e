/* Staging a run's rows, other than its ops and attempts. */
#include "reports/store/database.h"

void store_note_staged(store *results, store_table_id table)
{
    store_staged *staged = &results->staged[table];
    staged->count++;
    if (staged->latest.size < STORE_CHUNK_BYTES)
        return;
    STORE_EXECUTE(results, "CREATE TABLE IF NOT EXISTS main.chunks (table_id, offset, bytes)");
    sqlite3_stmt *insert = store_statement(results, "INSERT INTO main.chunks VALUES (?, ?, ?)");
    sqlite3_bind_int(insert, 1, (int)table);
    sqlite3_bind_int64(insert, 2, (int64_t)staged->chunked_bytes);
    sqlite3_bind_blob64(insert, 3, staged->latest.bytes, staged->latest.size, SQLITE_STATIC);
    store_finish(results, insert);
    staged->chunked_bytes += staged->latest.size;
    staged->latest.size = 0;
}

void store_each_chunk(store *results, store_table_id table, size_t skipped_bytes,
                      store_rows_visitor *visit, void *context)
{
    const store_staged *staged = &results->staged[table];
    if (skipped_bytes < staged->chunked_bytes) {
        sqlite3_stmt *chunk =
            store_statement(results, "SELECT bytes, max(?2 - offset, 0) FROM main.chunks "
                                     "WHERE table_id = ?1 AND offset + length(bytes) > ?2");
        sqlite3_bind_int(chunk, 1, (int)table);
        sqlite3_bind_int64(chunk, 2, (int64_t)skipped_bytes);
        while (store_step(results, chunk)) {
            rpc_bytes rows = {sqlite3_column_blob(chunk, 0),
                              (size_t)sqlite3_column_bytes(chunk, 0)};
            visit(context, table, rpc_bytes_after(rows, (size_t)sqlite3_column_int64(chunk, 1)));
        }
    }
    skipped_bytes -= RPC_MIN(skipped_bytes, staged->chunked_bytes);
    if (skipped_bytes < staged->latest.size)
        visit(context, table, rpc_bytes_after(rpc_buffer_bytes(&staged->latest), skipped_bytes));
}

int64_t store_stage_row(store *results, store_table_id table, const cell *cells, size_t count)
{
    store_staged *staged = &results->staged[table];
    int64_t seq = staged->count + 1;
    row_put_numbers(&staged->latest, &results->heap, &seq, 1);
    row_put(&staged->latest, &results->heap, cells, count);
    store_note_staged(results, table);
    return seq;
}

static void forget_total_index(store *results)
{
    rpc_map_clear(&results->totals, rpc_free);
}

void store_forget_table(store *results, store_table_id id)
{
    if (id == TABLE_TOTALS)
        forget_total_index(results);
    store_staged *staged = &results->staged[id];
    const store_table *table = &store_tables[id];
    if (staged->chunked_bytes)
        STORE_EXECUTE(results, "DELETE FROM main.chunks WHERE table_id = %d", id);
    if (staged->loaded_bytes)
        STORE_EXECUTE(results, "DELETE FROM main.%s", table->view ? table->view : table->name);
    if (staged->loaded_bytes && id == TABLE_OPS)
        STORE_EXECUTE(results, "DELETE FROM main.%s", store_tables[TABLE_ATTEMPTS].name);
    *staged = (store_staged){.latest = {staged->latest.bytes, 0, staged->latest.capacity}};
}

void store_begin(store *results)
{
    results->error.status = RPC_EXIT_OK;
    results->staged_run.size = 0;
    store_forget_ops(results);
    for (store_table_id table = 0; table < TABLE_COUNT; table++)
        store_forget_table(results, table);
}

void store_add_fault(store *results, const store_fault *row)
{
    STORE_STAGE(results, TABLE_FAULTS, cell_text(row->name), cell_text(row->action),
                cell_text(row->target), cell_text(row->detail), CELL_NUMBER(row->start_us),
                cell_unless_negative(row->end_us), CELL_NUMBER(row->hits));
}

void store_add_transition(store *results, const store_transition *row)
{
    STORE_STAGE(results, TABLE_TRANSITIONS, CELL_NUMBER(row->at_us), cell_text(row->node),
                cell_text(row->node_group), cell_text(row->state));
}

void store_add_event(store *results, const store_event *row)
{
    STORE_STAGE(results, TABLE_EVENTS, CELL_NUMBER(row->at_us), cell_text(row->node),
                cell_text(row->kind), cell_text(row->text));
}

void store_add_sample(store *results, const store_sample *row)
{
    STORE_STAGE(results, TABLE_SAMPLES, CELL_NUMBER(row->at_us), cell_text(row->subject),
                cell_text(row->name), CELL_NUMBER(row->value));
}

void store_add_bucket(store *results, const store_bucket *row)
{
    STORE_STAGE(results, TABLE_BUCKETS, cell_text(row->subject), cell_text(row->name),
                CELL_NUMBER(row->upper_us), CELL_NUMBER(row->count));
}

void store_add_total(store *results, const store_total *row)
{
    forget_total_index(results);
    STORE_STAGE(results, TABLE_TOTALS, cell_text(row->name), CELL_NUMBER(row->value));
}

void store_forget_totals(store *results)
{
    store_forget_table(results, TABLE_TOTALS);
    store_forget_table(results, TABLE_BUCKETS);
}

void store_add_setting(store *results, const store_setting *row)
{
    STORE_STAGE(results, TABLE_SETTINGS, cell_text(row->node_group), cell_text(row->key),
                cell_text(row->value), CELL_NUMBER(row->is_default));
}

void store_add_service_time(store *results, const store_service_time *row)
{
    STORE_STAGE(results, TABLE_SERVICE_TIMES, cell_text(row->node_group), cell_text(row->method),
                cell_text(row->distribution), CELL_NUMBER(row->mean_ns),
                CELL_NUMBER(row->is_default));
}

void store_add_varied(store *results, const store_varied *row)
{
    STORE_STAGE(results, TABLE_VARIED, cell_text(row->key), cell_text(row->value));
}

void store_add_check(store *results, const store_check *row)
{
    STORE_STAGE(results, TABLE_CHECKS, cell_text(row->name), cell_text(row->measured),
                CELL_NUMBER(row->passed));
}

void store_add_proof(store *results, const store_proof *row)
{
    STORE_STAGE(results, TABLE_PROOFS, cell_text(row->check_name),
                row->op_id ? CELL_NUMBER(row->op_id) : CELL_NULL,
                row->op_id ? CELL_NULL : CELL_NUMBER(row->at_us), cell_text(row->node),
                cell_text(row->text));
}

void store_add_message(store *results, const store_message *row)
{
    STORE_STAGE(results, TABLE_MESSAGES, CELL_NUMBER(row->at_us), CELL_NUMBER(row->connection),
                cell_text(row->sender), cell_text(row->receiver), cell_text(row->kind),
                cell_text(row->method), row->has_call ? CELL_NUMBER(row->call_id) : CELL_NULL,
                row->has_call ? CELL_NUMBER(row->retry_count) : CELL_NULL, cell_text(row->status),
                CELL_NUMBER(row->size));
}

void store_set_run(store *results, const store_run *row)
{
    const cell cells[STORE_STAGED_COUNT] = {
        cell_text(row->scenario),  CELL_NUMBER((int64_t)row->seed), cell_text(row->transport),
        CELL_NUMBER(row->passed),  cell_text(row->digest),          cell_text(row->version),
        CELL_NUMBER(row->rpcs),    CELL_NUMBER(row->duration_us),   CELL_NUMBER(row->wall_us),
        cell_text(row->path),      cell_text(row->resolved),        cell_text(row->variant),
        CELL_NUMBER(STORE_VERSION)};
    results->staged_run.size = 0;
    row_put(&results->staged_run, &results->heap, cells, RPC_COUNT(cells));
}

static void hash_chunk(void *context, store_table_id table, rpc_bytes rows)
{
    XXH64_hash_t *hash = context;
    *hash = XXH3_64bits_withSeed(rows.bytes, rows.size, *hash + table);
}

int64_t store_settings_id(store *results)
{
    XXH64_hash_t hash = 0;
    for (store_table_id table = FIRST_SHARED_TABLE; table < TABLE_COUNT; table++)
        store_each_chunk(results, table, 0, hash_chunk, &hash);
    return (int64_t)(hash >> 1);
}

typedef struct total_visitor {
    void (*visit)(void *context, const char *name, int64_t value);
    void *context;
} total_visitor;

static void visit_totals(void *context, store_table_id table, rpc_bytes rows)
{
    (void)table;
    const total_visitor *visitor = context;
    while (rows.size > 0) {
        row_take(&rows); /* seq */
        const char *name = row_take(&rows).text;
        visitor->visit(visitor->context, name, row_take(&rows).number);
    }
}

void store_each_total(store *results, void (*visit)(void *context, const char *name, int64_t value),
                      void *context)
{
    store_each_chunk(results, TABLE_TOTALS, 0, visit_totals, &(total_visitor){visit, context});
}

typedef struct indexed_total {
    rpc_map_entry entry;
    int64_t value;
} indexed_total;

static void index_total(void *context, const char *name, int64_t value)
{
    store *results = context;
    RPC_MAP_NAMED(&results->totals, &results->heap, indexed_total, name)->value = value;
}

int64_t store_get_total(store *results, const char *name)
{
    if (!rpc_map_count(&results->totals))
        store_each_total(results, index_total, results);
    const indexed_total *total = rpc_map_find(&results->totals, name, strlen(name));
    return total ? total->value : 0;
}
