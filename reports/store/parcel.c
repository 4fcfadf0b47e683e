/* A run as bytes, on its way from a worker's store to the one that has the file. It is the run's
 * settings_id and row, and then pieces of other tables, each after its table's id and its size. */
#include "reports/store/database.h"

typedef struct packing {
    rpc_buffer *parcel;
    rpc_heap *heap;
} packing;

static void put_chunk(void *context, store_table_id table, rpc_bytes rows)
{
    const packing *to = context;
    row_put_numbers(to->parcel, to->heap, (const int64_t[]){table, (int64_t)rows.size}, 2);
    rpc_buffer_append(to->parcel, to->heap, rows.bytes, rows.size);
}

bool store_pack(store *results, bool is_detailed, rpc_buffer *parcel, rpc_heap *heap,
                rpc_problem *problem)
{
    store_settle_ops(results);
    int64_t settings_id = store_settings_id(results);
    row_put_numbers(parcel, heap, &settings_id, 1);
    store_put_run(results, is_detailed, parcel, heap);
    store_table_id end =
        settings_id == results->packed_settings_id ? FIRST_SHARED_TABLE : TABLE_COUNT;
    for (store_table_id table = is_detailed ? 0 : FIRST_SUMMARY_TABLE; table < end; table++)
        store_each_chunk(results, table, 0, put_chunk, &(packing){parcel, heap});
    results->packed_settings_id = settings_id;
    return store_status(results, problem);
}

static int64_t unpack(store *results, rpc_bytes parcel)
{
    int64_t settings_id = row_take(&parcel).number;
    int64_t run_id = store_insert_run(results, settings_id, &parcel);
    bool has_settings = store_has_settings(results, settings_id);
    while (parcel.size > 0) {
        store_table_id table = (store_table_id)row_take(&parcel).number;
        size_t size = (size_t)row_take(&parcel).number;
        bool is_shared = table >= FIRST_SHARED_TABLE;
        if (!is_shared || !has_settings)
            store_insert_rows(results, TARGET_FILE, table, is_shared ? settings_id : run_id,
                              (rpc_bytes){parcel.bytes, size});
        parcel = rpc_bytes_after(parcel, size);
    }
    return run_id;
}

bool store_publish_parcels(store *results, const rpc_bytes *parcels, size_t count, int64_t *run_ids,
                           rpc_problem *problem)
{
    store_begin_writing(results);
    for (size_t i = 0; i < count; i++)
        run_ids[i] = unpack(results, parcels[i]);
    return store_end_writing(results, problem);
}
