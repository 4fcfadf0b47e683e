/* Appending the runs of other files that this one lacks. */
#include <string.h>

#include "reports/store/database.h"

typedef struct known_run {
    rpc_map_entry entry;
    XXH128_hash_t identity;
} known_run;

typedef struct merger {
    rpc_heap heap;
    rpc_map known;
    rpc_buffer rows;
} merger;

/* When, where and how fast it ran are no part of what a run is. */
static sqlite3_stmt *list_runs(store *results)
{
    return store_statement(results,
                           "SELECT id, format('%%Q,%%d,%%Q,%%Q,%%Q,%%d,%%d,%%Q', scenario, "
                           "seed, transport, digest, version, passed, detailed, resolved) "
                           "FROM file.runs ORDER BY id");
}

/* False if it was known already. */
static bool learn(merger *self, sqlite3_stmt *row)
{
    const unsigned char *text = sqlite3_column_text(row, 1);
    known_run run = {.identity = XXH3_128bits(text, (size_t)sqlite3_column_bytes(row, 1))};
    if (rpc_map_find(&self->known, &run.identity, sizeof run.identity))
        return false;
    known_run *kept = rpc_copy(&self->heap, &run, sizeof run);
    rpc_map_add(&self->known, &self->heap, kept, &kept->identity, sizeof kept->identity);
    return true;
}

static void copy_table(merger *self, store *results, store *input, store_table_id table,
                       int64_t from_id, int64_t to_id)
{
    sqlite3_stmt *row = store_statement(input, "SELECT * FROM file.%s WHERE %s = ?",
                                        store_tables[table].name, store_owner_column(table));
    sqlite3_bind_int64(row, 1, from_id);
    for (bool has_row = true; has_row;) {
        self->rows.size = 0;
        while (self->rows.size < STORE_CHUNK_BYTES && (has_row = store_step(input, row)))
            row_put_columns(&self->rows, &self->heap, row, 1);
        store_insert_rows(results, TARGET_FILE, table, to_id, rpc_buffer_bytes(&self->rows));
    }
}

static void copy_run(merger *self, store *results, store *input, int64_t from_id)
{
    sqlite3_stmt *row =
        store_statement(input, "SELECT settings_id, ran_at, detailed, " STORE_STAGED_COLUMNS
                               " FROM file.runs WHERE id = ?");
    sqlite3_bind_int64(row, 1, from_id);
    while (store_step(input, row)) {
        int64_t settings_id = sqlite3_column_int64(row, 0);
        self->rows.size = 0;
        row_put_columns(&self->rows, &self->heap, row, 1);
        int64_t to_id =
            store_insert_run(results, settings_id, &(rpc_bytes){self->rows.bytes, self->rows.size});
        bool has_settings = store_has_settings(results, settings_id);
        for (store_table_id table = 0; table < TABLE_COUNT; table++) {
            if (table < FIRST_SHARED_TABLE)
                copy_table(self, results, input, table, from_id, to_id);
            else if (!has_settings)
                copy_table(self, results, input, table, settings_id, settings_id);
        }
    }
}

static void add_runs(merger *self, store *results, store *input, store_merged *counts)
{
    sqlite3_stmt *row = list_runs(input);
    while (store_step(input, row)) {
        if (!learn(self, row)) {
            counts->skipped++;
            continue;
        }
        copy_run(self, results, input, sqlite3_column_int64(row, 0));
        counts->added++;
    }
}

bool store_merge(store *results, char *const *paths, size_t path_count, store_merged *counts,
                 rpc_problem *problem)
{
    /* A mistyped name should not leave an empty output behind. */
    for (size_t i = 0; i < path_count; i++) {
        store *input = store_open(paths[i], STORE_READ, problem);
        if (!input)
            return false;
        store_close(input);
    }
    merger self = {0};
    store_begin_writing(results);
    for (sqlite3_stmt *row = list_runs(results); store_step(results, row);)
        learn(&self, row);
    for (size_t i = 0; i < path_count && results->error.status == RPC_EXIT_OK; i++) {
        store *input = store_open(paths[i], STORE_READ, &results->error);
        if (input && input->has_tables) {
            add_runs(&self, results, input, counts);
            store_status(input, &results->error);
        }
        store_close(input);
    }
    rpc_heap_sweep(&self.heap);
    return store_end_writing(results, problem);
}
