/* Version 1 of the results format, which docs/results.md describes. Files outlive programs: any
 * change here needs a new STORE_VERSION that still reads this one. */
#include "reports/database.h"

/* `seq` counts a run's rows from 1, in the order that they were recorded. */
const store_table store_tables[TABLE_COUNT] = {
    [TABLE_OPS] = {"ops", "op_id",
                   "op_id INTEGER, client TEXT, client_group TEXT, user TEXT, op TEXT, "
                   "start_us INTEGER, end_us INTEGER, calls INTEGER, attempts INTEGER, "
                   "outcome TEXT, error TEXT, wait_us INTEGER, connect_us INTEGER, "
                   "backoff_us INTEGER, queue_us INTEGER, service_us INTEGER, network_us INTEGER"},
    [TABLE_ATTEMPTS] = {"attempts", "op_id, n",
                        "op_id INTEGER, n INTEGER, call INTEGER, server TEXT, method TEXT, "
                        "call_id INTEGER, retry_count INTEGER, start_us INTEGER, end_us INTEGER, "
                        "outcome TEXT, error TEXT"},
    [TABLE_FAULTS] = {"faults", "seq",
                      "seq INTEGER, name TEXT, action TEXT, target TEXT, detail TEXT, "
                      "start_us INTEGER, end_us INTEGER, hits INTEGER"},
    [TABLE_TRANSITIONS] = {"transitions", "seq",
                           "seq INTEGER, at_us INTEGER, node TEXT, node_group TEXT, state TEXT"},
    [TABLE_EVENTS] = {"events", "seq",
                      "seq INTEGER, at_us INTEGER, node TEXT, kind TEXT, text TEXT"},
    [TABLE_SAMPLES] = {"samples", "seq",
                       "seq INTEGER, at_us INTEGER, subject TEXT, name TEXT, value INTEGER"},
    [TABLE_BUCKETS] = {"buckets", "seq",
                       "seq INTEGER, subject TEXT, name TEXT, upper_us INTEGER, count INTEGER"},
    [TABLE_TOTALS] = {"totals", "seq", "seq INTEGER, name TEXT, value INTEGER"},
    [TABLE_CHECKS] = {"checks", "seq", "seq INTEGER, name TEXT, measured TEXT, passed INTEGER"},
    [TABLE_SETTINGS] = {"settings", "seq",
                        "seq INTEGER, node_group TEXT, key TEXT, value TEXT, is_default INTEGER"},
};

/* The long column is last, so that reading the others skips its overflow pages. */
#define RUN_COLUMNS                                                                                \
    "command_id INTEGER, ran_at TEXT, settings_id INTEGER, scenario TEXT, seed INTEGER, "          \
    "transport TEXT, passed INTEGER, digest TEXT, version TEXT, rpcs INTEGER, "                    \
    "duration_us INTEGER, wall_us INTEGER, detailed INTEGER, path TEXT, resolved TEXT"

void store_create_stage_tables(store *results)
{
    STORE_EXECUTE(results, "CREATE TABLE main.runs (id INTEGER PRIMARY KEY, " RUN_COLUMNS ")");
    /* Keys leave out run_id, so that a query that joins on op_id alone is quick too. A key of one
     * integer is the rowid. */
    for (const store_table *table = store_tables; table < store_tables + TABLE_COUNT; table++)
        STORE_EXECUTE(results, "CREATE TABLE main.%s (run_id INTEGER, %s, PRIMARY KEY (%s)) %s",
                      table->name, table->columns, table->key,
                      strchr(table->key, ',') ? "WITHOUT ROWID" : "");
}

static void create_file_table(store *results, const char *name, const char *owner,
                              const store_table *table)
{
    STORE_EXECUTE(results,
                  "CREATE TABLE file.%s (%s INTEGER, %s, PRIMARY KEY (%s, %s)) WITHOUT ROWID", name,
                  owner, table->columns, owner, table->key);
}

void store_create_file_tables(store *results)
{
    STORE_EXECUTE(results, "PRAGMA file.application_id = %d", STORE_APPLICATION_ID);
    STORE_EXECUTE(results, "PRAGMA file.user_version = %d", STORE_VERSION);
    /* Ids are never reused, so a run cannot inherit rows of one that was partly deleted. */
    STORE_EXECUTE(results,
                  "CREATE TABLE file.runs (id INTEGER PRIMARY KEY AUTOINCREMENT, " RUN_COLUMNS ")");
    for (const store_table *table = store_tables; table < store_tables + TABLE_SETTINGS; table++)
        create_file_table(results, table->name, "run_id", table);
    /* The runs of a sweep share one copy of their settings. */
    create_file_table(results, "setting_sets", "settings_id", &store_tables[TABLE_SETTINGS]);
    STORE_EXECUTE(results, "CREATE VIEW file.settings AS "
                           "SELECT runs.id AS run_id, seq, node_group, key, value, is_default "
                           "FROM runs JOIN setting_sets USING (settings_id)");
}

void store_probe_file_tables(store *results)
{
    STORE_EXECUTE(results, "SELECT max(id) FROM file.runs");
    STORE_EXECUTE(results, "SELECT max(settings_id) FROM file.setting_sets");
    for (const store_table *table = store_tables; table < store_tables + TABLE_SETTINGS; table++)
        STORE_EXECUTE(results, "SELECT max(run_id) FROM file.%s", table->name);
}
