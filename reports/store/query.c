/* Users' own SQL, confined to reading the staged run. */
#include <strings.h>

#include "reports/store/database.h"

/* Work is counted in steps of SQLite's virtual machine, so that the limit is the same on every
 * computer. A scan or a sort takes some tens of steps for each row. */
#define BASE_STEPS INT64_C(20000000)
#define STEPS_PER_ROW 500
#define STEPS_PER_TICK 10000
#define MAX_VALUE_BYTES (4 << 20)

int store_authorize(void *results, int action, const char *table, const char *column,
                    const char *database, const char *view)
{
    (void)column, (void)view;
    if (!((store *)results)->in_user_query)
        return SQLITE_OK;
    if (action == SQLITE_READ) {
        /* For count(*), SQLite names the database only if the query did. */
        bool in_file = database
                           ? strcasecmp(database, "file") == 0
                           : strcasecmp(table, store_tables[TABLE_SETTINGS].name) == 0 ||
                                 strcasecmp(table, store_tables[TABLE_SERVICE_TIMES].name) == 0 ||
                                 strcasecmp(table, "sqlite_sequence") == 0;
        return in_file ? SQLITE_DENY : SQLITE_OK;
    }
    bool reads = action == SQLITE_SELECT || action == SQLITE_FUNCTION || action == SQLITE_RECURSIVE;
    return reads ? SQLITE_OK : SQLITE_DENY;
}

static bool refuse_statement(rpc_problem *problem)
{
    return rpc_fail(problem, RPC_EXIT_INPUT,
                    "the query must be a single SELECT that reads the run's tables");
}

static bool explain(store *results, int code, rpc_problem *problem)
{
    if (code == SQLITE_AUTH)
        return refuse_statement(problem);
    bool machine = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_NOMEM ||
                   code == SQLITE_CANTOPEN;
    return rpc_fail(problem, machine ? RPC_EXIT_MACHINE : RPC_EXIT_INPUT, "the query failed: %s",
                    sqlite3_errmsg(results->db));
}

/* The caller finalizes `query`, whatever the result. */
static bool prepare(store *results, const char *sql, sqlite3_stmt **query, rpc_problem *problem)
{
    const char *rest;
    int code = sqlite3_prepare_v2(results->db, sql, -1, query, &rest);
    if (code != SQLITE_OK)
        return explain(results, code, problem);
    sqlite3_stmt *second = NULL;
    bool alone = sqlite3_prepare_v2(results->db, rest, -1, &second, NULL) == SQLITE_OK && !second;
    sqlite3_finalize(second);
    if (!alone || sqlite3_column_count(*query) == 0 || !sqlite3_stmt_readonly(*query) ||
        sqlite3_stmt_isexplain(*query))
        return refuse_statement(problem);
    if (sqlite3_bind_parameter_count(*query) > 0)
        return rpc_fail(problem, RPC_EXIT_INPUT, "the query has a parameter, which nothing sets");
    return true;
}

static int spend_steps(void *context)
{
    int64_t *steps_left = context;
    *steps_left -= STEPS_PER_TICK;
    return *steps_left < 0;
}

static bool read_number(sqlite3_stmt *query, double *value, rpc_problem *problem)
{
    int type = sqlite3_column_type(query, 0);
    if (type == SQLITE_NULL)
        return rpc_fail(problem, RPC_EXIT_INPUT, "the query gave NULL, not a number");
    /* Settings are text, and "10" is a fair answer. */
    sqlite3_value *copy = sqlite3_value_dup(sqlite3_column_value(query, 0));
    type = copy ? sqlite3_value_numeric_type(copy) : SQLITE_NULL;
    sqlite3_value_free(copy);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return rpc_fail(problem, RPC_EXIT_INPUT, "the query gave the text '%.60s', not a number",
                        (const char *)sqlite3_column_text(query, 0));
    *value = sqlite3_column_double(query, 0);
    return true;
}

static bool evaluate(store *results, sqlite3_stmt *query, double *value, rpc_problem *problem)
{
    int64_t step_limit = BASE_STEPS;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        step_limit += STEPS_PER_ROW * results->staged[i].count;
    step_limit += STEPS_PER_ROW * results->staged[TABLE_OPS].count; /* for folded attempts */
    int64_t steps_left = step_limit;
    sqlite3_progress_handler(results->db, STEPS_PER_TICK, spend_steps, &steps_left);
    int usual_bytes = sqlite3_limit(results->db, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);

    int code = sqlite3_step(query);
    bool good = false;
    if (code == SQLITE_DONE)
        rpc_fail(problem, RPC_EXIT_INPUT, "the query gave no rows");
    else if (code == SQLITE_ROW && read_number(query, value, problem)) {
        code = sqlite3_step(query);
        good = code == SQLITE_DONE;
        if (code == SQLITE_ROW)
            rpc_fail(problem, RPC_EXIT_INPUT, "the query gave more than one row");
    }
    if (code == SQLITE_INTERRUPT)
        rpc_fail(problem, RPC_EXIT_INPUT, "the query was cut off at its limit of %lld steps",
                 (long long)step_limit);
    else if (code != SQLITE_ROW && code != SQLITE_DONE)
        explain(results, code, problem);

    sqlite3_limit(results->db, SQLITE_LIMIT_LENGTH, usual_bytes);
    sqlite3_progress_handler(results->db, 0, NULL, NULL);
    return good;
}

/* Brings the tables of `main` up to date with the staged run. */
static void load_stage(store *results)
{
    store_settle_ops(results);
    STORE_EXECUTE(results, "BEGIN");
    if (!results->has_stage_tables)
        store_create_stage_tables(results);
    results->has_stage_tables = results->error.status == RPC_EXIT_OK;
    size_t loaded_op_bytes = results->staged[TABLE_OPS].loaded_bytes;
    for (store_table_id table = 0; table < TABLE_COUNT; table++) {
        store_staged *staged = &results->staged[table];
        store_insert_staged(results, TARGET_STAGE, table, 1, results);
        staged->loaded_bytes = staged->chunked_bytes + staged->latest.size;
    }
    if (results->staged[TABLE_OPS].loaded_bytes != loaded_op_bytes)
        store_unfold_staged_attempts(results);
    STORE_EXECUTE(results, "DELETE FROM main.runs");
    sqlite3_stmt *insert =
        store_statement(results, "INSERT INTO main.runs (id, " STORE_STAGED_COLUMNS
                                 ") VALUES (1, " STORE_STAGED_MARKS ")");
    rpc_bytes row = rpc_buffer_bytes(&results->staged_run);
    if (row.size && row_bind(insert, 1, STORE_STAGED_COUNT, NULL, &row))
        store_finish(results, insert);
    store_end_transaction(results);
}

/* With no `value`, the query is only prepared. */
static bool ask(store *results, const char *sql, double *value, rpc_problem *problem)
{
    load_stage(results);
    if (!store_status(results, problem))
        return false;
    sqlite3_stmt *query = NULL;
    results->in_user_query = true;
    bool good = prepare(results, sql, &query, problem) &&
                (!value || evaluate(results, query, value, problem));
    results->in_user_query = false;
    sqlite3_finalize(query);
    return good;
}

bool store_query_number(store *results, const char *sql, double *value, rpc_problem *problem)
{
    return ask(results, sql, value, problem);
}

bool store_validate_query(const char *sql, rpc_problem *problem)
{
    store *empty = store_create(problem);
    bool valid = empty && ask(empty, sql, NULL, problem);
    store_close(empty);
    return valid;
}
