#include "tests/support/running.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

#include "reports/report.h"
#include "rpc/exception.h"

static struct {
    rpc_heap heap;
    const char *path;
    run_result result;
} latest;

static void forget_latest(void)
{
    rpc_heap_sweep(&latest.heap);
}

static store *open_store(store_access access)
{
    rpc_problem problem;
    store *results = store_open(latest.path, access, &problem);
    if (!results)
        fail_msg("%s", problem.text);
    return results;
}

/* Each run has the file to itself, so that queries need no run_id. */
static void run_alone(const scenario *plan, run_transport transport)
{
    if (!latest.path) {
        latest.path = scratch_path("latest.db");
        atexit(forget_latest);
    }
    remove(latest.path);
    run_options options = {.transport = transport,
                           .log_level = getenv("RPCSIM_TEST_LOG") ? RPC_LOG_DEBUG : RPC_LOG_OFF,
                           .log = stderr};
    store *results = open_store(STORE_APPEND);
    rpc_problem problem;
    bool worked = run_scenario(plan, &options, results, &latest.heap, &latest.result, &problem);
    store_close(results);
    if (!worked)
        fail_msg("%s", problem.text);
}

static const run_result *run_variants(run_transport transport, scenario_source source)
{
    source.catalog = source.catalog ? source.catalog : &hadoop_catalog;
    rpc_problem problem;
    const scenario *plan = scenario_load(&source, &latest.heap, &problem);
    if (!plan)
        fail_msg("%s", problem.text);
    for (; plan; plan = latest.result.failures ? NULL : plan->next_variant)
        run_alone(plan, transport);
    return &latest.result;
}

const run_result *try_run_source(run_transport transport, scenario_source source)
{
    forget_latest();
    return run_variants(transport, source);
}

const run_result *try_run(run_transport transport, const char *format, ...)
{
    forget_latest();
    va_list arguments;
    va_start(arguments, format);
    const char *text = rpc_vformat(&latest.heap, format, arguments);
    va_end(arguments);
    return run_variants(transport, (scenario_source){.path = "inline.yaml", .text = text});
}

void assert_passed_at(const run_result *result, const char *file, int line)
{
    if (!result->failures)
        return;
    store *results = open_store(STORE_READ);
    rpc_problem problem;
    fputs(result->row.resolved, stderr);
    report_print_summary(results, result->run_id, stderr, false, &problem);
    store_close(results);
    _fail(file, line);
}

static void short_class_name(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const char *name = (const char *)sqlite3_value_text(values[0]);
    if (name)
        sqlite3_result_text(context, sqlite3_mprintf("%s", rpc_short_class_name(name)), -1,
                            sqlite3_free);
}

static int append_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++) {
        const char *separator = i ? " " : ((rpc_buffer *)text)->size ? ", " : "";
        const char *value = values[i] ? values[i] : "-";
        rpc_buffer_append(text, &latest.heap, separator, strlen(separator));
        rpc_buffer_append(text, &latest.heap, value, strlen(value));
    }
    return 0;
}

const char *query_text(const char *sql)
{
    sqlite3 *database;
    assert_int_equal(sqlite3_open_v2(latest.path, &database, SQLITE_OPEN_READONLY, NULL), 0);
    sqlite3_create_function(database, "short", 1, SQLITE_UTF8, NULL, short_class_name, NULL, NULL);
    rpc_buffer text = {0};
    int status = sqlite3_exec(database, sql, append_row, &text, NULL);
    const char *error = rpc_copy_text(&latest.heap, sqlite3_errmsg(database));
    sqlite3_close(database);
    if (status != SQLITE_OK)
        fail_msg("%s: %s", sql, error);
    rpc_buffer_append(&text, &latest.heap, "", 1);
    return (const char *)text.bytes;
}

int64_t query_number(const char *sql)
{
    const char *text = query_text(sql);
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end)
        fail_msg("%s gave \"%s\", not one number", sql, text);
    return (int64_t)number;
}

void choose_seeds(uint64_t *first, uint64_t *last)
{
    char *range = getenv("RPCSIM_TEST_SEEDS");
    if (!range)
        return;
    *first = strtoull(range, &range, 10);
    *last = strtoull(range + strspn(range, "."), NULL, 10);
}
