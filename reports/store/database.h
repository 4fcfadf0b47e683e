/* The inside of a store. A run is staged as bytes (reports/store/row.h), and SQLite sees each row
 * once, when it is published. One connection holds two databases: `file` is the user's, and `main`
 * is private and temporary. That takes the bytes of a long run, and gets tables of the staged run
 * only if a user's query asks about it. */
#ifndef REPORTS_STORE_DATABASE_H
#define REPORTS_STORE_DATABASE_H

#include <sqlite3.h>
#include <xxhash.h>

#include "reports/store/row.h"
#include "reports/store/tally.h"

#define STORE_APPLICATION_ID 0x72706373 /* "rpcs" */

/* Long enough to wait for several runs of millions of ops to be published. */
#define STORE_BUSY_TIMEOUT_MS (5 * 60 * 1000)
/* How many bytes of one table's rows are held in memory. */
#define STORE_CHUNK_BYTES ((size_t)128 << 10)

/* The columns of `runs` that store_set_run fills. */
#define STORE_STAGED_COLUMNS                                                                       \
    "scenario, seed, transport, passed, digest, version, rpcs, duration_us, wall_us, path, "       \
    "resolved, variant, format"
#define STORE_STAGED_MARKS "?,?,?,?,?,?,?,?,?,?,?,?,?"
#define STORE_STAGED_COUNT 13

typedef enum store_table_id {
    TABLE_OP_KINDS,
    TABLE_ATTEMPT_KINDS,
    TABLE_OPS,
    TABLE_ATTEMPTS,
    TABLE_FAULTS,
    TABLE_TRANSITIONS,
    TABLE_EVENTS,
    TABLE_SAMPLES,
    TABLE_BUCKETS,
    TABLE_PROOFS,
    TABLE_MESSAGES,
    TABLE_TOTALS,
    TABLE_CHECKS,
    TABLE_VARIED,
    TABLE_OP_STATS,
    TABLE_SETTINGS,
    TABLE_SERVICE_TIMES,
    TABLE_COUNT,
    FIRST_SUMMARY_TABLE = TABLE_TOTALS,
    FIRST_SHARED_TABLE = TABLE_SETTINGS, /* runs with the same settings_id share these rows */
} store_table_id;

/* Places in the staged rows of TABLE_OPS and TABLE_OP_KINDS. */
enum {
    OP_KIND = 1,
    OP_LATENCY = 3,
    OP_COLUMNS = 11,
    OP_KIND_GROUP = 2,
    OP_KIND_OP = 4,
    OP_KIND_COLUMNS = 9,
};

typedef struct store_table {
    const char *name;    /* in the file */
    int since;           /* the version that brought it */
    const char *key;     /* unique within a run */
    const char *columns; /* after run_id or settings_id */
    const char *view;    /* for a shared table, what shows it by run */
} store_table;

extern const store_table store_tables[TABLE_COUNT];
extern const char *const store_outcome_names[STORE_PENDING + 1];
store_outcome store_read_outcome(sqlite3_stmt *row, int column);

/* The rows of one table of the staged run. */
typedef struct store_staged {
    rpc_buffer latest; /* those before it are in main.chunks */
    size_t chunked_bytes;
    size_t loaded_bytes; /* how many are in the table of `main` */
    int64_t count;
} store_staged;

typedef enum store_target {
    TARGET_STAGE,
    TARGET_FILE,
} store_target;

typedef struct store_inserts {
    int column_count; /* 0 until first needed */
    sqlite3_stmt *one, *many;
    int64_t *bound; /* for `many`; see row_bind */
} store_inserts;

struct store {
    rpc_heap heap;
    sqlite3 *db;
    rpc_map statements; /* by their SQL */
    rpc_problem error;  /* the first since store_begin */
    store_inserts inserts[TARGET_FILE + 1][TABLE_COUNT];

    const char *path;
    store_access access;
    bool attached;
    bool has_tables;
    bool wrote_ahead;           /* this store has switched the file to a write-ahead log */
    int64_t command_id;         /* 0 until a run is published */
    int64_t writing_command_id; /* the same, counting the open transaction */

    store_staged staged[TABLE_COUNT];
    rpc_buffer staged_run; /* STORE_STAGED_COLUMNS; empty until store_set_run */
    rpc_map totals; /* the staged ones by name, from when one is asked for until they change */
    struct op_packer *packer;
    int64_t packed_settings_id; /* of the last parcel */
    bool is_stage_only;
    bool has_stage_tables;
    bool in_user_query;
};

/* A store with an empty stage and no file. */
store *store_create(rpc_problem *problem);

/* schema.c */

void store_create_stage_tables(store *results);
/* Those that a file of that version lacks; 0 is an empty file. */
void store_create_file_tables(store *results, int version);
void store_create_file_views(store *results, int version);
/* Gives each attempt of the stage a row of its own. */
void store_unfold_staged_attempts(store *results);
/* Reads the pages that the next run would be appended to, and notes any damage as an error. */
void store_probe_file_tables(store *results, int version);
/* "run_id" or "settings_id". */
const char *store_owner_column(store_table_id table);

/* stage.c, op_packer.c and op_ranks.c */

/* Stages a row whose first column is `seq`, which it adds and returns. */
int64_t store_stage_row(store *results, store_table_id table, const cell *cells, size_t count);
#define STORE_STAGE(results, table, ...)                                                           \
    store_stage_row(results, table, (const cell[]){__VA_ARGS__},                                   \
                    sizeof((const cell[]){__VA_ARGS__}) / sizeof(cell))
/* To be called after putting a row in the table's `latest`. */
void store_note_staged(store *results, store_table_id table);
void store_forget_table(store *results, store_table_id id);
typedef void store_rows_visitor(void *context, store_table_id table, rpc_bytes rows);
/* Passes on the table's staged rows in pieces, none of them empty. */
void store_each_chunk(store *results, store_table_id table, size_t skipped_bytes,
                      store_rows_visitor *visit, void *context);
int64_t store_settings_id(store *results);
/* Stages the ops and attempts that are being held back, and brings `op_stats` up to date. */
void store_settle_ops(store *results);
void store_forget_ops(store *results);
/* Replaces each of `values`, a place from 1 among such ops by latency, with the latency there. It
 * reads every staged op. A NULL group or op means all of them. */
void store_rank_staged_ops(store *results, const char *client_group, const char *op, int64_t max_us,
                           int64_t *values, size_t count);

/* insert.c. These need a transaction. */

void store_insert_rows(store *results, store_target target, store_table_id table, int64_t owner_id,
                       rpc_bytes rows);
/* Inserts what `stage`, which may be `results` itself, has staged. */
void store_insert_staged(store *results, store_target target, store_table_id table,
                         int64_t owner_id, store *stage);
/* Takes ran_at (NULL for now), detailed and STORE_STAGED_COLUMNS. Returns the run's id. */
int64_t store_insert_run(store *results, int64_t settings_id, rpc_bytes *row);
/* Such a row for the staged run. */
void store_put_run(store *results, bool is_detailed, rpc_buffer *row, rpc_heap *heap);
bool store_has_settings(store *results, int64_t settings_id);

/* store.c and migrate.c */

/* Attaches the file if it exists by now. False if it holds no tables yet, or on an error. */
bool store_find_tables(store *results);
/* A transaction on the file, which gets its tables if it has none. */
void store_begin_writing(store *results);
bool store_end_writing(store *results, rpc_problem *problem);
/* Within a transaction, rewrites a file of version 1 as one of today's. */
void store_migrate(store *results);

/* query.c */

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
/* A copy on `heap`; "" for NULL. */
const char *store_copy_column(rpc_heap *heap, sqlite3_stmt *row, int column);
/* Commits, or after an error, rolls back. */
void store_end_transaction(store *results);

#endif
