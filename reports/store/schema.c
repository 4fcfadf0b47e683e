/* The results format, which docs/results.md describes. Files outlive programs: any change here
 * needs a new STORE_VERSION, a step in migrate.c and a sample in tests/support. */
#include "reports/store/database.h"

/* `seq` counts a run's rows from 1, in the order that they were recorded.
 *
 * A run has millions of ops but few kinds of them, so their texts are kept once, in a kind. An op
 * whose only attempt worked has that attempt folded into its row, and none in packed_attempts. */
const store_table store_tables[TABLE_COUNT] = {
    [TABLE_OP_KINDS] = {"op_kinds", 2, "seq",
                        "seq INTEGER, client TEXT, client_group TEXT, user TEXT, op TEXT, "
                        "calls INTEGER, attempts INTEGER, outcome TEXT, error TEXT",
                        NULL},
    [TABLE_ATTEMPT_KINDS] = {"attempt_kinds", 2, "seq",
                             "seq INTEGER, server TEXT, method TEXT, outcome TEXT, error TEXT",
                             NULL},
    [TABLE_OPS] = {"packed_ops", 2, "op_id",
                   "op_id INTEGER, kind INTEGER, start_us INTEGER, latency_us INTEGER, "
                   "wait_us INTEGER, connect_us INTEGER, backoff_us INTEGER, queue_us INTEGER, "
                   "service_us INTEGER, folded_kind INTEGER, folded_call_id INTEGER",
                   NULL},
    [TABLE_ATTEMPTS] = {"packed_attempts", 2, "op_id, n",
                        "op_id INTEGER, n INTEGER, call INTEGER, kind INTEGER, call_id INTEGER, "
                        "retry_count INTEGER, start_us INTEGER, end_us INTEGER, sleep_us INTEGER",
                        NULL},
    [TABLE_FAULTS] = {"faults", 1, "seq",
                      "seq INTEGER, name TEXT, action TEXT, target TEXT, detail TEXT, "
                      "start_us INTEGER, end_us INTEGER, hits INTEGER",
                      NULL},
    [TABLE_TRANSITIONS] = {"transitions", 1, "seq",
                           "seq INTEGER, at_us INTEGER, node TEXT, node_group TEXT, state TEXT",
                           NULL},
    [TABLE_EVENTS] = {"events", 1, "seq",
                      "seq INTEGER, at_us INTEGER, node TEXT, kind TEXT, text TEXT", NULL},
    [TABLE_SAMPLES] = {"samples", 1, "seq",
                       "seq INTEGER, at_us INTEGER, subject TEXT, name TEXT, value INTEGER", NULL},
    [TABLE_BUCKETS] = {"buckets", 1, "seq",
                       "seq INTEGER, subject TEXT, name TEXT, upper_us INTEGER, count INTEGER",
                       NULL},
    [TABLE_PROOFS] = {"proofs", 2, "seq",
                      "seq INTEGER, check_name TEXT, op_id INTEGER, at_us INTEGER, node TEXT, "
                      "text TEXT",
                      NULL},
    [TABLE_MESSAGES] = {"messages", 2, "seq",
                        "seq INTEGER, at_us INTEGER, connection INTEGER, sender TEXT, "
                        "receiver TEXT, kind TEXT, method TEXT, call_id INTEGER, "
                        "retry_count INTEGER, status TEXT, size INTEGER",
                        NULL},
    [TABLE_TOTALS] = {"totals", 1, "seq", "seq INTEGER, name TEXT, value INTEGER", NULL},
    [TABLE_CHECKS] = {"checks", 1, "seq", "seq INTEGER, name TEXT, measured TEXT, passed INTEGER",
                      NULL},
    [TABLE_VARIED] = {"varied", 2, "seq", "seq INTEGER, key TEXT, value TEXT", NULL},
    [TABLE_OP_STATS] = {"op_stats", 2, "seq",
                        "seq INTEGER, op TEXT, count INTEGER, ok INTEGER, failed INTEGER, "
                        "pending INTEGER, attempts INTEGER, retries INTEGER, p50_us INTEGER, "
                        "p90_us INTEGER, p99_us INTEGER, p999_us INTEGER, max_us INTEGER, "
                        "slowest_op_id INTEGER, wait_us INTEGER, connect_us INTEGER, "
                        "backoff_us INTEGER, queue_us INTEGER, service_us INTEGER, "
                        "network_us INTEGER",
                        NULL},
    [TABLE_SETTINGS] = {"setting_sets", 1, "seq",
                        "seq INTEGER, node_group TEXT, key TEXT, value TEXT, is_default INTEGER",
                        "settings"},
    [TABLE_SERVICE_TIMES] = {"service_time_sets", 2, "seq",
                             "seq INTEGER, node_group TEXT, method TEXT, distribution TEXT, "
                             "mean_ns INTEGER, is_default INTEGER",
                             "service_times"},
};

#define RUN_COLUMNS                                                                                \
    "command_id INTEGER, ran_at TEXT, settings_id INTEGER, scenario TEXT, seed INTEGER, "          \
    "transport TEXT, passed INTEGER, digest TEXT, version TEXT, rpcs INTEGER, "                    \
    "duration_us INTEGER, wall_us INTEGER, detailed INTEGER, path TEXT, resolved TEXT, "           \
    "variant TEXT, format INTEGER DEFAULT 1"

/* Each view is a plain join, which SQLite merges into the query that uses it, so that lookups by
 * run and op use the tables' keys. It would not do so for a UNION. */
static const char ops_view[] =
    "SELECT o.run_id AS run_id, op_id, client, client_group, user, op, start_us, "
    "start_us + latency_us AS end_us, calls, attempts, outcome, error, wait_us, connect_us, "
    "backoff_us, queue_us, service_us, "
    "latency_us - wait_us - connect_us - backoff_us - queue_us - service_us AS network_us "
    "FROM packed_ops AS o CROSS JOIN op_kinds AS k ON k.run_id = o.run_id AND k.seq = o.kind";
static const char unfolded_attempts_view[] =
    "SELECT a.run_id AS run_id, op_id, n, call, server, method, call_id, retry_count, start_us, "
    "end_us, outcome, error, sleep_us FROM packed_attempts AS a "
    "CROSS JOIN attempt_kinds AS k ON k.run_id = a.run_id AND k.seq = a.kind";
#define FOLDED_START "o.start_us + wait_us + backoff_us"
#define FOLDED_END "o.start_us + latency_us"
static const char attempts_view[] =
    "SELECT o.run_id AS run_id, o.op_id AS op_id, ifnull(n, 1) AS n, ifnull(call, 1) AS call, "
    "server, method, ifnull(call_id, folded_call_id) AS call_id, "
    "ifnull(retry_count, 0) AS retry_count, ifnull(a.start_us, " FOLDED_START ") AS start_us, "
    "ifnull(end_us, " FOLDED_END ") AS end_us, outcome, error, "
    "CASE WHEN folded_kind THEN backoff_us ELSE sleep_us END AS sleep_us FROM packed_ops AS o "
    "LEFT JOIN packed_attempts AS a ON a.run_id = o.run_id AND a.op_id = o.op_id "
    "CROSS JOIN attempt_kinds AS k ON k.run_id = o.run_id AND k.seq = ifnull(a.kind, folded_kind)";

static void create_op_views(store *results, const char *database, const char *attempts)
{
    STORE_EXECUTE(results, "CREATE VIEW %s.ops AS %s", database, ops_view);
    STORE_EXECUTE(results, "CREATE VIEW %s.attempts AS %s", database, attempts);
    STORE_EXECUTE(results, "CREATE VIEW %s.failed_attempts AS %s WHERE outcome != 'ok'", database,
                  unfolded_attempts_view);
}

void store_create_stage_tables(store *results)
{
    STORE_EXECUTE(results, "CREATE TABLE main.runs (id INTEGER PRIMARY KEY, " RUN_COLUMNS ")");
    /* Keys leave out run_id, so that a query that joins on op_id alone is quick too. A key of one
     * integer is the rowid. */
    for (const store_table *table = store_tables; table < store_tables + TABLE_COUNT; table++)
        STORE_EXECUTE(results, "CREATE TABLE main.%s (run_id INTEGER, %s, PRIMARY KEY (%s)) %s",
                      table->view ? table->view : table->name, table->columns, table->key,
                      strchr(table->key, ',') ? "WITHOUT ROWID" : "");
    /* A run that goes on has attempts whose ops have no row yet. */
    create_op_views(results, "main", unfolded_attempts_view);
}

void store_unfold_staged_attempts(store *results)
{
    STORE_EXECUTE(results,
                  "INSERT OR IGNORE INTO main.packed_attempts SELECT run_id, op_id, 1, 1, "
                  "folded_kind, folded_call_id, 0, " FOLDED_START ", " FOLDED_END ", backoff_us "
                  "FROM main.packed_ops AS o WHERE folded_kind");
}

const char *store_owner_column(store_table_id table)
{
    return table < FIRST_SHARED_TABLE ? "run_id" : "settings_id";
}

void store_create_file_tables(store *results, int version)
{
    STORE_EXECUTE(results, "PRAGMA file.application_id = %d", STORE_APPLICATION_ID);
    STORE_EXECUTE(results, "PRAGMA file.user_version = %d", STORE_VERSION);
    /* Ids are never reused, so a run cannot inherit rows of one that was partly deleted. */
    if (version == 0)
        STORE_EXECUTE(results,
                      "CREATE TABLE file.runs (id INTEGER PRIMARY KEY AUTOINCREMENT, " RUN_COLUMNS
                      ")");
    for (store_table_id id = 0; id < TABLE_COUNT; id++) {
        const store_table *table = &store_tables[id];
        const char *owner = store_owner_column(id);
        if (table->since > version)
            STORE_EXECUTE(
                results,
                "CREATE TABLE file.%s (%s INTEGER, %s, PRIMARY KEY (%s, %s)) WITHOUT ROWID",
                table->name, owner, table->columns, owner, table->key);
    }
}

void store_create_file_views(store *results, int version)
{
    if (version == 0)
        STORE_EXECUTE(results, "CREATE VIEW file.settings AS "
                               "SELECT runs.id AS run_id, seq, node_group, key, value, is_default "
                               "FROM runs JOIN setting_sets USING (settings_id)");
    STORE_EXECUTE(results, "CREATE VIEW file.service_times AS SELECT runs.id AS run_id, seq, "
                           "node_group, method, distribution, mean_ns, is_default "
                           "FROM runs JOIN service_time_sets USING (settings_id)");
    create_op_views(results, "file", attempts_view);
}

void store_probe_file_tables(store *results, int version)
{
    STORE_EXECUTE(results, "SELECT max(id) FROM file.runs");
    STORE_EXECUTE(results, "SELECT 1 FROM file.ops, file.attempts LIMIT 0");
    for (store_table_id table = 0; table < TABLE_COUNT; table++)
        if (store_tables[table].since <= version)
            STORE_EXECUTE(results, "SELECT max(%s) FROM file.%s", store_owner_column(table),
                          store_tables[table].name);
}
