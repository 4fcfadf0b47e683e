/* The inside of a store. One connection holds two databases: `main` is private and temporary and
 * holds the staged run, and `file` is the user's. */
#ifndef REPORTS_DATABASE_H
#define REPORTS_DATABASE_H

#include <sqlite3.h>
#include <xxhash.h>

#include "reports/tally.h"

#define STORE_APPLICATION_ID 0x72706373 /* "rpcs" */
#define STORE_VERSION 1

/* The columns of `runs` that store_set_run fills. */
#define STORE_STAGED_COLUMNS                                                                       \
    "scenario, seed, transport, passed, digest, version, rpcs, duration_us, wall_us, path, "       \
    "resolved"
/* For store_statement's format. */
#define STORE_NOW "strftime('%%Y-%%m-%%dT%%H:%%M:%%SZ')"

typedef enum store_table_id {
    TABLE_OPS,
    TABLE_ATTEMPTS,
    TABLE_FAULTS,
    TABLE_TRANSITIONS,
    TABLE_EVENTS,
    TABLE_SAMPLES,
    TABLE_BUCKETS,
    TABLE_TOTALS, /* a summary keeps the tables from here on */
    TABLE_CHECKS,
    TABLE_SETTINGS, /* last, because the file stores it differently from those before */
    TABLE_COUNT,
} store_table_id;

typedef struct store_table {
    const char *name;
    const char *key;     /* unique within a run */
    const char *columns; /* after run_id */
} store_table;

extern const store_table store_tables[TABLE_COUNT];

/* Rows on their way into one staged table. */
typedef struct store_batch {
    sqlite3_stmt *insert_one, *insert_many, *copy, *unpack; /* NULL until first needed */
    size_t column_count;
    rpc_buffer cells;
    rpc_buffer texts;
    int64_t added; /* since store_begin */
} store_batch;

struct store {
    rpc_heap heap;
    sqlite3 *db;
    rpc_map statements; /* by their SQL */
    rpc_problem error;  /* the first since store_begin */

    const char *path;
    store_access access;
    bool attached;
    bool has_tables;
    bool wrote_ahead;           /* this store has switched the file to a write-ahead log */
    int64_t command_id;         /* 0 until a run is published */
    int64_t writing_command_id; /* the same, counting the open transaction */

    store_batch batches[TABLE_COUNT];
    tally ops;
    XXH64_hash_t settings_hash;
    int64_t packed_settings_id; /* of the last parcel */
    bool is_stage_only;
    bool in_user_query;
};

/* A store with an empty stage and no file. */
store *store_create(rpc_problem *problem);
void store_create_stage_tables(store *results);
void store_create_file_tables(store *results);
/* Reads the pages that the next run would be appended to, and notes any damage as an error. */
void store_probe_file_tables(store *results);
/* Attaches the file if it exists by now. False if it holds no tables yet, or on an error. */
bool store_find_tables(store *results);
/* Moves every batched row into its staged table. */
void store_flush(store *results);
void store_flush_table(store *results, store_table_id table);
int64_t store_settings_id(const store *results);
const char *store_file_table(store_table_id table);

/* A transaction on the file, which gets its tables if it has none. */
void store_begin_writing(store *results);
bool store_end_writing(store *results, rpc_problem *problem);
/* Runs an insert into `runs` whose first parameter is the command's id. Returns the run's id. */
int64_t store_insert_run(store *results, sqlite3_stmt *insert);
void store_pack_published(store *results, int64_t run_id, rpc_buffer *parcel, rpc_heap *heap);
/* Within store_begin_writing. Returns the run's id. */
int64_t store_unpack(store *results, rpc_bytes parcel);
int store_authorize(void *results, int action, const char *table, const char *column,
                    const char *database, const char *view);

/* Once an error is noted, the functions below do nothing, so callers check once, at the end. */

/* Notes the connection's error unless `code` is a success. Returns whether all is still well. */
bool store_note(store *results, int code);
/* Copies out the noted error, if any. Returns whether all is well. */
bool store_status(const store *results, rpc_problem *problem);
/* A statement that the store owns and keeps for next time, or NULL after an error, which the
 * sqlite3_bind and sqlite3_column functions accept. Only our own text may be formatted in. */
sqlite3_stmt *store_statement(store *results, const char *format, ...) RPC_PRINTF(2, 3);
/* True if there is a row. Otherwise the statement is reset, and holds no lock. */
bool store_step(store *results, sqlite3_stmt *statement);
/* Runs a statement to its end and returns the first column of its last row, or 0. */
int64_t store_finish(store *results, sqlite3_stmt *statement);
#define STORE_EXECUTE(results, ...) store_finish(results, store_statement(results, __VA_ARGS__))
/* Commits, or after an error, rolls back. */
void store_end_transaction(store *results);

#endif
