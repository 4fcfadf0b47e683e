#include "tests/support/results.h"

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/testing.h"

#define REFUSED "java.net.ConnectException"
#define STANDBY "org.apache.hadoop.ipc.StandbyException"

store *open_results(const char *path)
{
    rpc_problem problem;
    store *results = store_open(path, STORE_APPEND, &problem);
    if (!results)
        fail_msg("%s", problem.text);
    store_begin(results);
    return results;
}

/* All attempts but the last fail, at nn1 and nn2 by turns. */
static void stage_retried_op(store *results, store_op op)
{
    op.client = "app1";
    op.client_group = "app";
    op.user = "alice";
    op.calls = 1;
    op.error = op.outcome == STORE_FAILED ? "java.io.EOFException" : NULL;
    op.network_us = op.end_us - op.start_us - op.backoff_us;
    store_add_op(results, &op);
    for (int64_t n = 1; n <= op.attempts; n++) {
        store_attempt attempt = {op.op_id,  n,          1,        n % 2 ? "nn1" : "nn2",
                                 op.op,     op.op_id,   n - 1,    op.start_us,
                                 op.end_us, op.outcome, op.error, 0};
        /* The op's backoff is spread over the pauses between them. */
        attempt.start_us += op.backoff_us * (n - 1) / RPC_MAX(op.attempts - 1, 1);
        if (n < op.attempts) {
            attempt.end_us = attempt.start_us;
            attempt.outcome = STORE_FAILED;
            attempt.error = n % 2 ? REFUSED : STANDBY;
        }
        store_add_attempt(results, &attempt);
    }
}

void stage_op(store *results, int64_t op_id, const char *op, int64_t start_us, int64_t latency_us,
              store_outcome outcome)
{
    stage_retried_op(results, (store_op){.op_id = op_id,
                                         .op = op,
                                         .start_us = start_us,
                                         .end_us = start_us + latency_us,
                                         .attempts = 1,
                                         .outcome = outcome});
}

void stage_run(store *results, const char *scenario, bool passed)
{
    store_set_run(results,
                  &(store_run){scenario, 7, "sim", passed, "00c0ffee00c0ffee", "duration: 2m\n",
                               "0.1.0", 12345, SECONDS(120), 48000, NULL, NULL, 0});
}

int64_t publish_run(store *results)
{
    rpc_problem problem;
    int64_t run_id = 0;
    if (!store_publish(results, &run_id, &problem))
        fail_msg("%s", problem.text);
    return run_id;
}

static void stage_failover_ops(store *results)
{
    for (int64_t i = 0; i < 1200; i++) {
        store_op op = {.op_id = i + 1, .start_us = i * 100000, .attempts = 1};
        op.op = i % 3 ? "getFileInfo" : "rename";
        op.end_us = op.start_us + (i % 3 ? 600 : 2500) + i * 7919 % 400;
        if (op.start_us == SECONDS(30)) {
            op.outcome = STORE_FAILED;
        } else if (op.start_us > SECONDS(30) && op.start_us < SECONDS(41)) {
            op.end_us = SECONDS(43);
            op.attempts = 2 + (op.end_us - op.start_us) / SECONDS(2);
            op.backoff_us = op.end_us - op.start_us - 4000;
        } else if (op.start_us >= SECONDS(110) && i % 10 == 0) {
            op.end_us = SECONDS(120);
            op.outcome = STORE_PENDING;
        }
        stage_retried_op(results, op);
    }
}

static void stage_workers(store *results, int64_t silent_from_s, int64_t silent_until_s)
{
    int64_t heartbeats = 0;
    for (int64_t s = 0; s < 120; s += 2) {
        if (s >= silent_from_s && s < silent_until_s)
            continue;
        store_add_sample(results, &(store_sample){SECONDS(s), "dn", "heartbeats", 100});
        heartbeats += 100;
    }
    store_add_bucket(results, &(store_bucket){"dn", "heartbeat_latency", 640, heartbeats - 100});
    store_add_bucket(results, &(store_bucket){"dn", "heartbeat_latency", 2560, 99});
    store_add_bucket(results, &(store_bucket){"dn", "heartbeat_latency", 81920, 1});
    store_add_total(results, &(store_total){"heartbeats.dn", heartbeats});
    store_add_total(results, &(store_total){"workers.dn.live", 147});
    store_add_total(results, &(store_total){"workers.dn.stale", 2});
    store_add_total(results, &(store_total){"workers.dn.dead", 1});
    store_add_total(results, &(store_total){"workers.dn.false_deaths", 0});
}

void stage_failover(store *results)
{
    static const store_fault faults[] = {
        {"outage", "crash", "nn1", NULL, SECONDS(30), SECONDS(90), 1},
        {"disk", "slow", "dn7", "by a factor of 4", SECONDS(35), SECONDS(38), 1},
        {"split", "partition", "rack2 | rest", NULL, SECONDS(100), -1, 1}};
    static const store_transition transitions[] = {{0, "nn1", "nn", "active"},
                                                   {0, "nn2", "nn", "standby"},
                                                   {SECONDS(30), "nn1", "nn", "down"},
                                                   {41200000, "nn2", "nn", "active"},
                                                   {SECONDS(95), "nn1", "nn", "standby"}};
    store_begin(results);
    stage_failover_ops(results);
    stage_workers(results, 30, 40);
    for (size_t i = 0; i < RPC_COUNT(faults); i++)
        store_add_fault(results, &faults[i]);
    for (size_t i = 0; i < RPC_COUNT(transitions); i++)
        store_add_transition(results, &transitions[i]);
    store_add_event(results, &(store_event){SECONDS(40), "zk1", "note", "expired nn1's session"});
    store_add_event(results, &(store_event){SECONDS(31), "app1", "proxy_failover", NULL});
    store_add_total(results, &(store_total){"marks.proxy_failover", 109});
    store_add_total(results, &(store_total){"marks.ping", 0});
    store_add_total(results, &(store_total){"failovers.nn", 1});
    store_add_setting(results, &(store_setting){NULL, "ipc.ping.interval", "60000", true});
    store_add_setting(results, &(store_setting){"nn", "dfs.namenode.handler.count", "20", false});
    store_add_check(results, &(store_check){"ops.failed == 0", "1", false});
    store_add_check(results, &(store_check){"ops.rename.p99 < 45s", "11.5 s", true});
    stage_run(results, "nn-failover", false);
}

void stage_heartbeats(store *results)
{
    store_begin(results);
    stage_workers(results, 60, 80);
    store_add_fault(results,
                    &(store_fault){"gc", "pause", "dn", NULL, SECONDS(60), SECONDS(80), 1});
    store_add_check(results, &(store_check){"workers.dn.false_deaths == 0", "0", true});
    stage_run(results, "heartbeats", true);
}

static int append_row(void *text, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        fprintf(text, "%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

const char *query_file(const char *path, const char *sql)
{
    static char rows[4096];
    rows[0] = '\0';
    FILE *text = fmemopen(rows, sizeof rows, "w");
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 60000);
    if (sqlite3_exec(db, sql, append_row, text, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    sqlite3_close(db);
    fclose(text);
    return rows;
}

int count_of(const char *text, const char *part)
{
    int count = 0;
    for (size_t size = strlen(part); *text; text++)
        count += *text == *part && strncmp(text, part, size) == 0;
    return count;
}
