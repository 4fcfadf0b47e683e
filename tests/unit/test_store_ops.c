/* However ops are packed, the views give back what was stored. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/results.h"
#include "tests/support/testing.h"

enum {
    OP_COUNT = 9000, /* several windows, and more than one chunk */
    CLIENTS = 20,
};

static const char *const outcomes[] = {"ok", "failed", "pending"};
static rpc_problem problem;

typedef struct made_run {
    store *results;
    sqlite3_str *ops, *attempts; /* each row as text, in order of id */
    unsigned seed;
} made_run;

static int draw(made_run *run, int limit)
{
    return rand_r(&run->seed) % limit;
}

/* Mostly 0, so that most ops fold and each reason not to comes up alone. */
static int rarely(made_run *run, int limit)
{
    return draw(run, 16) ? 0 : draw(run, limit);
}

static void describe_op(void *text, const store_op *op)
{
    sqlite3_str_appendf(
        text, "%lld %s %s %lld %lld %lld %lld %s %s %lld %lld %lld %lld %lld %lld;",
        (long long)op->op_id, op->client, op->op, (long long)op->start_us, (long long)op->end_us,
        (long long)op->calls, (long long)op->attempts, outcomes[op->outcome], op->error,
        (long long)op->wait_us, (long long)op->connect_us, (long long)op->backoff_us,
        (long long)op->queue_us, (long long)op->service_us, (long long)op->network_us);
}
#define OPS_AS_TEXT                                                                                \
    "SELECT group_concat(format('%d %s %s %d %d %d %d %s %s %d %d %d %d %d %d;', op_id, client, "  \
    "op, start_us, end_us, calls, attempts, outcome, error, wait_us, connect_us, backoff_us, "     \
    "queue_us, service_us, network_us), '') FROM ops"
#define ATTEMPTS_AS_TEXT                                                                           \
    "SELECT group_concat(format('%d %d %d %s %d %d %d %d %s %d;', op_id, n, call, server, "        \
    "call_id, retry_count, start_us, end_us, outcome, sleep_us), '') FROM attempts"

/* The op follows from its id. It is staged if the run has a store, and described if not. */
static void make_op(made_run *run, int64_t op_id)
{
    static char client[16]; /* the same address with other contents */
    run->seed = (unsigned)op_id * 2654435761U;
    snprintf(client, sizeof client, "app%d", draw(run, CLIENTS));
    store_op op = {.op_id = op_id, .client = client, .client_group = "app", .calls = 1};
    op.op = draw(run, 2) ? "rename" : "delete";
    op.start_us = op_id * 1000000;
    op.attempts = (1 + rarely(run, 4)) % 4;
    op.outcome = (store_outcome)rarely(run, 3);
    op.error = op.outcome == STORE_FAILED ? "E" : NULL;
    int64_t *parts_us[] = {&op.wait_us,  &op.connect_us, &op.backoff_us,
                           &op.queue_us, &op.service_us, &op.network_us};
    op.end_us = op.start_us;
    for (size_t i = 0; i < RPC_COUNT(parts_us); i++)
        op.end_us += *parts_us[i] = i < 3 ? rarely(run, 1000) : draw(run, 1000);
    for (int64_t n = 1; n <= op.attempts; n++) {
        store_attempt row = {.op_id = op_id, .n = n, .method = op.op};
        row.call = 1 + rarely(run, 2);
        row.server = draw(run, 2) ? "nn1" : "nn2";
        row.call_id = draw(run, 100) - 5;
        row.retry_count = rarely(run, 2);
        row.start_us = op.start_us + op.wait_us + op.backoff_us + rarely(run, 2);
        row.end_us = op.end_us - rarely(run, 2);
        row.outcome = (store_outcome)rarely(run, 3);
        row.sleep_us = op.backoff_us + rarely(run, 2);
        if (run->results)
            store_add_attempt(run->results, &row);
        else
            sqlite3_str_appendf(run->attempts, "%lld %lld %lld %s %lld %lld %lld %lld %s %lld;",
                                (long long)op_id, (long long)n, (long long)row.call, row.server,
                                (long long)row.call_id, (long long)row.retry_count,
                                (long long)row.start_us, (long long)row.end_us,
                                outcomes[row.outcome], (long long)row.sleep_us);
    }
    if (run->results)
        store_add_op(run->results, &op);
    else
        describe_op(run->ops, &op);
}

static void assert_file_gives(const char *path, const char *sql, sqlite3_str *expected)
{
    char *compare = sqlite3_mprintf("SELECT (%s) = %Q", sql, sqlite3_str_value(expected));
    assert_string_equal(query_file(path, compare), "1\n");
    sqlite3_free(compare);
}

static int64_t ask(store *results, const char *sql)
{
    double value = -1;
    assert_true(store_query_number(results, sql, &value, &problem));
    return (int64_t)value;
}

static void random_ops_come_back_whole(void **state)
{
    (void)state;
    made_run expected = {NULL, sqlite3_str_new(NULL), sqlite3_str_new(NULL), 0};
    for (int64_t id = 1; id <= OP_COUNT; id++)
        make_op(&expected, id);

    /* Each ten end in reverse, and every thousandth ends last. */
    const char *path = scratch_path("ops.db");
    made_run run = {.results = open_results(path)};
    for (int64_t i = 0, staged = 0; i < OP_COUNT; i++) {
        int64_t id = i - i % 10 + 10 - i % 10;
        if (id % 1000 != 0) {
            make_op(&run, id);
            staged++;
        }
        if (i == 1234 || i == 8765)
            assert_int_equal(ask(run.results, "SELECT count(*) FROM ops"), staged);
    }
    for (int64_t id = 1000; id <= OP_COUNT; id += 1000)
        make_op(&run, id);
    assert_int_equal(ask(run.results, "SELECT length((" ATTEMPTS_AS_TEXT "))"),
                     sqlite3_str_length(expected.attempts));
    stage_run(run.results, "ops", true);
    publish_run(run.results);

    assert_file_gives(path, OPS_AS_TEXT, expected.ops);
    assert_file_gives(path, ATTEMPTS_AS_TEXT, expected.attempts);
    sqlite3_str *visited = sqlite3_str_new(NULL);
    store_each_op(run.results, 1, describe_op, visited);
    assert_true(strcmp(sqlite3_str_value(visited), sqlite3_str_value(expected.ops)) == 0);
    store_close(run.results);
    assert_string_equal(query_file(path,
                                   "SELECT sum(folded_kind > 0) > count(*) / 2 FROM packed_ops;"
                                   "SELECT count(*) = (SELECT count(*) FROM attempts WHERE outcome "
                                   "!= 'ok') FROM failed_attempts"),
                        "1\n1\n");
    assert_string_equal(
        query_file(
            path,
            "WITH ranked AS (SELECT *, end_us - start_us AS us, cume_dist() OVER (PARTITION BY op "
            "ORDER BY end_us - start_us) AS share FROM ops) "
            "SELECT count(*) FROM (SELECT op, count(*), sum(outcome = 'ok'), sum(outcome = "
            "'failed'), sum(outcome = 'pending'), sum(attempts), sum(max(attempts - calls, 0)), "
            "min(iif(share >= 0.5, us, NULL)), min(iif(share >= 0.9, us, NULL)), min(iif(share >= "
            "0.99, us, NULL)), min(iif(share >= 0.999, us, NULL)), max(us), min(iif(share = 1, "
            "op_id, NULL)), "
            "sum(wait_us), sum(connect_us), sum(backoff_us), sum(queue_us), sum(service_us), "
            "sum(network_us) FROM ranked GROUP BY op "
            "INTERSECT SELECT op, count, ok, failed, pending, attempts, retries, p50_us, p90_us, "
            "p99_us, p999_us, max_us, slowest_op_id, wait_us, connect_us, backoff_us, queue_us, "
            "service_us, network_us FROM op_stats)"),
        "2\n");
    sqlite3_str *texts[] = {visited, expected.ops, expected.attempts};
    for (size_t i = 0; i < RPC_COUNT(texts); i++)
        sqlite3_free(sqlite3_str_finish(texts[i]));
}

static void a_query_sees_the_attempts_of_an_open_op(void **state)
{
    (void)state;
    store *results = open_results(scratch_path("open.db"));
    store_add_attempt(results, &(store_attempt){.op_id = 1, .n = 1, .call = 1});
    assert_int_equal(ask(results, "SELECT count(*) FROM attempts"), 1);
    store_add_op(results, &(store_op){.op_id = 1, .calls = 1, .attempts = 1});
    stage_op(results, 2, "rename", 0, 5, STORE_OK);
    assert_int_equal(ask(results, "SELECT count(*) FROM attempts"), 2);
    store_begin(results);
    assert_int_equal(ask(results, "SELECT count(*) FROM attempts"), 0);
    store_close(results);
}

static void passing_clients_are_stored_and_not_remembered(void **state)
{
    (void)state;
    store *results = store_open_stage(&problem);
    store_begin(results);
    size_t before = allocated_bytes();
    char client[16];
    store_op op = {.client = client, .client_group = "outside", .is_from_passer_by = true};
    for (op.op_id = 1; op.op_id <= 50000; op.op_id++) {
        snprintf(client, sizeof client, "c%d", (int)op.op_id);
        store_add_op(results, &op);
    }
    assert_in_range(allocated_bytes(), 0, before + (6 << 20));
    assert_int_equal(ask(results, "SELECT count(*) FROM ops WHERE client = 'c' || op_id"), 50000);
    store_close(results);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_ops_come_back_whole),
        cmocka_unit_test(a_query_sees_the_attempts_of_an_open_op),
        cmocka_unit_test(passing_clients_are_stored_and_not_remembered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
