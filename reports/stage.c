/* Staging a run's rows, and the questions that the engine asks about them. */
#include <string.h>

#include "reports/database.h"

/* Larger batches are no faster. */
#define BATCH_ROWS 50
/* Nobody reads most runs of a store with no file, so it puts off writing them, up to a few MB. */
#define STAGE_ONLY_ROWS (400 * BATCH_ROWS)

typedef struct cell {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_NULL */
    int size;
    int64_t value; /* for text, its offset in the batch's `texts` */
} cell;

/* A value as it is passed in: text, or else a number, or else NULL. */
typedef struct field {
    const char *text;
    bool is_number;
    int64_t number;
} field;

#define TEXT(value) ((field){.text = (value)})
#define NUMBER(value) ((field){.is_number = true, .number = (value)})
#define ADD_ROW(results, table, ...)                                                               \
    do {                                                                                           \
        const field fields[] = {__VA_ARGS__};                                                      \
        add_row(results, table, fields, RPC_COUNT(fields));                                        \
    } while (0)
#define ADD_NEXT_ROW(results, table, ...)                                                          \
    ADD_ROW(results, table, NUMBER((results)->batches[table].added + 1), __VA_ARGS__)

static const char *const outcome_names[] = {
    [STORE_OK] = "ok", [STORE_FAILED] = "failed", [STORE_PENDING] = "pending"};

static sqlite3_stmt *prepare_insert(store *results, store_table_id table, size_t row_count)
{
    sqlite3_str *rows = sqlite3_str_new(results->db);
    for (size_t row = 0; row < row_count; row++) {
        sqlite3_str_appendall(rows, row == 0 ? "(1" : ",(1");
        for (size_t i = 0; i < results->batches[table].column_count; i++)
            sqlite3_str_appendall(rows, ",?");
        sqlite3_str_appendall(rows, ")");
    }
    /* OR FAIL needs no journal to undo half a statement. */
    sqlite3_stmt *insert = store_statement(results, "INSERT OR FAIL INTO main.%s VALUES %s",
                                           store_tables[table].name, sqlite3_str_value(rows));
    sqlite3_free(sqlite3_str_finish(rows));
    return insert;
}

static void write_batch(store *results, store_table_id table, sqlite3_stmt **insert,
                        size_t rows_at_once)
{
    store_batch *batch = &results->batches[table];
    if (!*insert)
        *insert = prepare_insert(results, table, rows_at_once);
    const cell *next = (const cell *)batch->cells.bytes;
    const cell *end = next + batch->cells.size / sizeof(cell);
    int parameter_count = (int)(rows_at_once * batch->column_count);
    while (next < end) {
        for (int i = 1; i <= parameter_count; i++, next++) {
            if (next->type == SQLITE_INTEGER)
                sqlite3_bind_int64(*insert, i, next->value);
            else if (next->type == SQLITE_TEXT)
                sqlite3_bind_text(*insert, i, (const char *)batch->texts.bytes + next->value,
                                  next->size, SQLITE_STATIC);
            else
                sqlite3_bind_null(*insert, i);
        }
        store_finish(results, *insert);
    }
    batch->cells.size = batch->texts.size = 0;
}

static void add_row(store *results, store_table_id table, const field *fields, size_t count)
{
    store_batch *batch = &results->batches[table];
    batch->column_count = count;
    batch->added++;
    cell *cells = (cell *)rpc_buffer_extend(&batch->cells, &results->heap, count * sizeof(cell));
    for (size_t i = 0; i < count; i++) {
        if (fields[i].text) {
            size_t size = strlen(fields[i].text);
            cells[i] = (cell){SQLITE_TEXT, (int)size, (int64_t)batch->texts.size};
            rpc_buffer_append(&batch->texts, &results->heap, fields[i].text, size + 1);
        } else {
            cells[i] =
                (cell){fields[i].is_number ? SQLITE_INTEGER : SQLITE_NULL, 0, fields[i].number};
        }
    }
    size_t held_rows = results->is_stage_only ? STAGE_ONLY_ROWS : BATCH_ROWS;
    if (batch->cells.size == held_rows * count * sizeof(cell))
        write_batch(results, table, &batch->insert_many, BATCH_ROWS);
}

void store_flush_table(store *results, store_table_id table)
{
    if (results->batches[table].cells.size == 0)
        return;
    STORE_EXECUTE(results, "BEGIN");
    write_batch(results, table, &results->batches[table].insert_one, 1);
    store_end_transaction(results);
}

void store_flush(store *results)
{
    for (store_table_id table = 0; table < TABLE_COUNT; table++)
        store_flush_table(results, table);
}

void store_begin(store *results)
{
    results->error.status = RPC_EXIT_OK;
    results->settings_hash = 0;
    tally_clear(&results->ops);
    STORE_EXECUTE(results, "BEGIN");
    STORE_EXECUTE(results, "DELETE FROM main.runs");
    for (store_table_id table = 0; table < TABLE_COUNT; table++) {
        store_batch *batch = &results->batches[table];
        if (batch->added > 0)
            STORE_EXECUTE(results, "DELETE FROM main.%s", store_tables[table].name);
        batch->cells.size = batch->texts.size = 0;
        batch->added = 0;
    }
    store_end_transaction(results);
}

void store_add_op(store *results, const store_op *row)
{
    tally_add(&results->ops, row->client_group, row->op, row->outcome, row->attempts - row->calls,
              row->end_us - row->start_us);
    ADD_ROW(results, TABLE_OPS, NUMBER(row->op_id), TEXT(row->client), TEXT(row->client_group),
            TEXT(row->user), TEXT(row->op), NUMBER(row->start_us), NUMBER(row->end_us),
            NUMBER(row->calls), NUMBER(row->attempts), TEXT(outcome_names[row->outcome]),
            TEXT(row->error), NUMBER(row->wait_us), NUMBER(row->connect_us),
            NUMBER(row->backoff_us), NUMBER(row->queue_us), NUMBER(row->service_us),
            NUMBER(row->network_us));
}

void store_add_attempt(store *results, const store_attempt *row)
{
    ADD_ROW(results, TABLE_ATTEMPTS, NUMBER(row->op_id), NUMBER(row->n), NUMBER(row->call),
            TEXT(row->server), TEXT(row->method), NUMBER(row->call_id), NUMBER(row->retry_count),
            NUMBER(row->start_us), NUMBER(row->end_us), TEXT(outcome_names[row->outcome]),
            TEXT(row->error));
}

void store_add_fault(store *results, const store_fault *row)
{
    ADD_NEXT_ROW(results, TABLE_FAULTS, TEXT(row->name), TEXT(row->action), TEXT(row->target),
                 TEXT(row->detail), NUMBER(row->start_us),
                 row->end_us < 0 ? TEXT(NULL) : NUMBER(row->end_us), NUMBER(row->hits));
}

void store_add_transition(store *results, const store_transition *row)
{
    ADD_NEXT_ROW(results, TABLE_TRANSITIONS, NUMBER(row->at_us), TEXT(row->node),
                 TEXT(row->node_group), TEXT(row->state));
}

void store_add_event(store *results, const store_event *row)
{
    ADD_NEXT_ROW(results, TABLE_EVENTS, NUMBER(row->at_us), TEXT(row->node), TEXT(row->kind),
                 TEXT(row->text));
}

void store_add_sample(store *results, const store_sample *row)
{
    ADD_NEXT_ROW(results, TABLE_SAMPLES, NUMBER(row->at_us), TEXT(row->subject), TEXT(row->name),
                 NUMBER(row->value));
}

void store_add_bucket(store *results, const store_bucket *row)
{
    ADD_NEXT_ROW(results, TABLE_BUCKETS, TEXT(row->subject), TEXT(row->name), NUMBER(row->upper_us),
                 NUMBER(row->count));
}

void store_add_total(store *results, const store_total *row)
{
    ADD_NEXT_ROW(results, TABLE_TOTALS, TEXT(row->name), NUMBER(row->value));
}

void store_forget_totals(store *results)
{
    store_flush(results);
    STORE_EXECUTE(results, "DELETE FROM main.totals");
    STORE_EXECUTE(results, "DELETE FROM main.%s", store_tables[TABLE_BUCKETS].name);
    results->batches[TABLE_TOTALS].added = results->batches[TABLE_BUCKETS].added = 0;
}

void store_add_setting(store *results, const store_setting *row)
{
    const char *parts[] = {row->node_group, row->key, row->value, row->is_default ? "" : NULL};
    for (size_t i = 0; i < RPC_COUNT(parts); i++)
        results->settings_hash = XXH3_64bits_withSeed(parts[i], parts[i] ? strlen(parts[i]) + 1 : 0,
                                                      results->settings_hash);
    ADD_NEXT_ROW(results, TABLE_SETTINGS, TEXT(row->node_group), TEXT(row->key), TEXT(row->value),
                 NUMBER(row->is_default));
}

void store_add_check(store *results, const store_check *row)
{
    ADD_NEXT_ROW(results, TABLE_CHECKS, TEXT(row->name), TEXT(row->measured), NUMBER(row->passed));
}

void store_set_run(store *results, const store_run *row)
{
    sqlite3_stmt *insert = store_statement(
        results,
        "REPLACE INTO main.runs (id, scenario, transport, digest, version, resolved, path, "
        "seed, passed, rpcs, duration_us, wall_us) VALUES (1, ?,?,?,?,?,?, ?,?,?,?,?)");
    const char *texts[] = {row->scenario, row->transport, row->digest,
                           row->version,  row->resolved,  row->path};
    int64_t numbers[] = {(int64_t)row->seed, row->passed, row->rpcs, row->duration_us,
                         row->wall_us};
    int parameter = 1;
    for (size_t i = 0; i < RPC_COUNT(texts); i++)
        sqlite3_bind_text(insert, parameter++, texts[i], -1, SQLITE_STATIC);
    for (size_t i = 0; i < RPC_COUNT(numbers); i++)
        sqlite3_bind_int64(insert, parameter++, numbers[i]);
    store_finish(results, insert);
}

store_op_counts store_count_ops(store *results, const char *client_group, const char *op)
{
    return tally_counts(&results->ops, client_group, op);
}

bool store_latency(store *results, const char *client_group, const char *op, int64_t rank_ppm,
                   int64_t *latency_us)
{
    int64_t found_us = tally_latency_us(&results->ops, client_group, op, rank_ppm);
    if (found_us >= 0)
        *latency_us = found_us;
    return found_us >= 0;
}

int64_t store_get_total(store *results, const char *name)
{
    store_flush_table(results, TABLE_TOTALS);
    sqlite3_stmt *find = store_statement(results, "SELECT value FROM main.totals WHERE name = ?");
    sqlite3_bind_text(find, 1, name, -1, SQLITE_STATIC);
    return store_finish(results, find);
}

void store_each_total(store *results, void (*visit)(void *context, const char *name, int64_t value),
                      void *context)
{
    store_flush_table(results, TABLE_TOTALS);
    sqlite3_stmt *row = store_statement(results, "SELECT name, value FROM main.totals");
    while (store_step(results, row))
        visit(context, (const char *)sqlite3_column_text(row, 0), sqlite3_column_int64(row, 1));
}
