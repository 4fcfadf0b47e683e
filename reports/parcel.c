/* A run as bytes, on its way from one store to another. It is a row of `runs`, and then rows of
 * other tables, each after its table's id. A row is a count of values, and each has a type. */
#include <string.h>

#include "reports/database.h"

static void put_number(rpc_buffer *parcel, rpc_heap *heap, int64_t number)
{
    rpc_buffer_append(parcel, heap, &number, sizeof number);
}

static int64_t take_number(rpc_bytes *parcel)
{
    int64_t number;
    memcpy(&number, parcel->bytes, sizeof number);
    *parcel = rpc_bytes_after(*parcel, sizeof number);
    return number;
}

static void put_byte(rpc_buffer *parcel, rpc_heap *heap, int byte)
{
    *rpc_buffer_extend(parcel, heap, 1) = (uint8_t)byte;
}

static int take_byte(rpc_bytes *parcel)
{
    *parcel = rpc_bytes_after(*parcel, 1);
    return parcel->bytes[-1];
}

static void put_row(rpc_buffer *parcel, rpc_heap *heap, sqlite3_stmt *row, int first_column)
{
    int count = sqlite3_column_count(row);
    put_byte(parcel, heap, count - first_column);
    for (int i = first_column; i < count; i++) {
        int type = sqlite3_column_type(row, i);
        put_byte(parcel, heap, type);
        if (type == SQLITE_INTEGER) {
            put_number(parcel, heap, sqlite3_column_int64(row, i));
        } else if (type != SQLITE_NULL) {
            const unsigned char *text = sqlite3_column_text(row, i);
            put_number(parcel, heap, sqlite3_column_bytes(row, i));
            rpc_buffer_append(parcel, heap, text, (size_t)sqlite3_column_bytes(row, i));
        }
    }
}

/* Binds from the second parameter on. */
static void bind_row(sqlite3_stmt *insert, rpc_bytes *parcel)
{
    for (int i = 2, last = take_byte(parcel) + 1; i <= last; i++) {
        int type = take_byte(parcel);
        if (type == SQLITE_INTEGER) {
            sqlite3_bind_int64(insert, i, take_number(parcel));
        } else if (type == SQLITE_NULL) {
            sqlite3_bind_null(insert, i);
        } else {
            int64_t size = take_number(parcel);
            sqlite3_bind_text(insert, i, (const char *)parcel->bytes, (int)size, SQLITE_STATIC);
            *parcel = rpc_bytes_after(*parcel, (size_t)size);
        }
    }
}

static void put_table(store *results, store_table_id table, sqlite3_stmt *rows, rpc_buffer *parcel,
                      rpc_heap *heap)
{
    while (store_step(results, rows)) {
        put_byte(parcel, heap, (int)table);
        put_row(parcel, heap, rows, 1);
    }
}

bool store_pack(store *results, bool is_detailed, rpc_buffer *parcel, rpc_heap *heap,
                rpc_problem *problem)
{
    int64_t settings_id = store_settings_id(results);
    put_number(parcel, heap, settings_id);
    sqlite3_stmt *run = store_statement(results, "SELECT ?, " STORE_NOW ", ?, " STORE_STAGED_COLUMNS
                                                 " FROM main.runs");
    sqlite3_bind_int64(run, 1, settings_id);
    sqlite3_bind_int(run, 2, is_detailed);
    while (store_step(results, run))
        put_row(parcel, heap, run, 0);
    for (store_table_id table = 0; table < TABLE_COUNT; table++) {
        if (table == TABLE_SETTINGS ? settings_id == results->packed_settings_id
                                    : table < TABLE_TOTALS && !is_detailed)
            continue;
        store_flush_table(results, table);
        put_table(results, table,
                  store_statement(results, "SELECT * FROM main.%s", store_tables[table].name),
                  parcel, heap);
    }
    results->packed_settings_id = settings_id;
    return store_status(results, problem);
}

void store_pack_published(store *results, int64_t run_id, rpc_buffer *parcel, rpc_heap *heap)
{
    sqlite3_stmt *run =
        store_statement(results, "SELECT settings_id, ran_at, detailed, " STORE_STAGED_COLUMNS
                                 " FROM file.runs WHERE id = ?");
    sqlite3_bind_int64(run, 1, run_id);
    int64_t settings_id = 0;
    while (store_step(results, run)) {
        settings_id = sqlite3_column_int64(run, 0);
        put_number(parcel, heap, settings_id);
        put_row(parcel, heap, run, 0);
    }
    for (store_table_id table = 0; table < TABLE_COUNT; table++) {
        bool is_settings = table == TABLE_SETTINGS;
        if (is_settings && settings_id == results->packed_settings_id)
            continue;
        sqlite3_stmt *rows =
            store_statement(results, "SELECT * FROM file.%s WHERE %s = ?", store_file_table(table),
                            is_settings ? "settings_id" : "run_id");
        sqlite3_bind_int64(rows, 1, is_settings ? settings_id : run_id);
        put_table(results, table, rows, parcel, heap);
    }
    results->packed_settings_id = settings_id;
}

static sqlite3_stmt *insert_for(store *results, store_table_id table, int value_count)
{
    static const char marks[] = ",?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?";
    sqlite3_stmt **insert = &results->batches[table].unpack;
    /* Settings come with the first parcel from each sender. */
    if (!*insert)
        *insert = store_statement(results, "INSERT OR %s INTO file.%s VALUES (?%.*s)",
                                  table == TABLE_SETTINGS ? "IGNORE" : "FAIL",
                                  store_file_table(table), 2 * value_count, marks);
    return *insert;
}

int64_t store_unpack(store *results, rpc_bytes parcel)
{
    int64_t settings_id = take_number(&parcel);
    sqlite3_stmt *insert = store_statement(
        results, "INSERT OR FAIL INTO file.runs (command_id, settings_id, ran_at, "
                 "detailed, " STORE_STAGED_COLUMNS ") VALUES (?,?,?,?, ?,?,?,?,?,?,?,?,?,?,?)");
    bind_row(insert, &parcel);
    int64_t run_id = store_insert_run(results, insert);
    while (parcel.size > 0) {
        store_table_id table = (store_table_id)take_byte(&parcel);
        insert = insert_for(results, table, parcel.bytes[0]);
        sqlite3_bind_int64(insert, 1, table == TABLE_SETTINGS ? settings_id : run_id);
        bind_row(insert, &parcel);
        store_finish(results, insert);
    }
    return run_id;
}

bool store_publish_parcels(store *results, const rpc_bytes *parcels, size_t count, int64_t *run_ids,
                           rpc_problem *problem)
{
    store_begin_writing(results);
    for (size_t i = 0; i < count; i++)
        run_ids[i] = store_unpack(results, parcels[i]);
    return store_end_writing(results, problem);
}
