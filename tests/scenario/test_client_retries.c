/* The attempts, gaps and outcomes that Hadoop 3.4.2's client shows against the same servers. */
#include "tests/support/running.h"

#define IN_ORDER "dfs.client.failover.random.order: false"
#define QUICK_RM                                                                                   \
    "yarn.resourcemanager.connect.max-wait.ms: 2000, "                                             \
    "yarn.resourcemanager.connect.retry-interval.ms: 400"
#define NN_PAIR "nn: {role: namenode, count: 2, failover: manual"
#define RM_PAIR "rm: {role: resourcemanager, count: 2, failover: manual"
#define NN1_ACTIVE NN_PAIR "}"
#define NN2_ACTIVE NN_PAIR ", active: nn2}"
#define ONE_NN "nn: {role: namenode}"
#define CLOSED(node) "{at: 0s, do: crash, node: " node "}"
#define THROWS(class) "{when: {method: rename}, node: nn1, do: throw, exception: " class "}"
#define SAFE_MODE "org.apache.hadoop.hdfs.server.namenode.SafeModeException"
#define NN1_SILENT "{when: {method: rename}, node: nn1, do: hang}"

#define TRIES "SELECT server, retry_count, short(error) FROM attempts ORDER BY op_id, n"
#define OUTCOME "SELECT DISTINCT attempts, outcome, short(error) FROM ops"
#define CALL_IDS "SELECT count(DISTINCT call_id) FROM attempts"
#define ELAPSED_MS "SELECT (end_us - start_us) / 1000 FROM ops"
#define OUT_OF_TURN "SELECT n FROM attempts WHERE substr(server, 3) + 0 != 2 - n % 2"
#define PINGS_S "SELECT at_us / 1000000 FROM events WHERE kind = 'ping'"
#define GAPS                                                                                       \
    "(SELECT n, (start_us - lag(end_us) OVER (PARTITION BY op_id ORDER BY n)) / 1000 AS ms "       \
    "FROM attempts)"

typedef struct setup {
    const char *servers, *conf, *faults;
    const char *op;       /* rename by default */
    const char *duration; /* 1s by default */
    int clients, threads;
} setup;

static void call_once(void **state, setup given)
{
    run_on(transport_of(state),
           "duration: %s\nconf: {%s}\nfaults: [%s]\nnodes: {%s,\n"
           "  app: {role: client, count: %d, threads: %d, workload: [{op: %s, at: 10ms}]}}",
           given.duration ? given.duration : "1s", given.conf ? given.conf : IN_ORDER,
           given.faults ? given.faults : "", given.servers, RPC_MAX(given.clients, 1),
           RPC_MAX(given.threads, 1), given.op ? given.op : "rename");
}

#define CALL_ONCE(...) call_once(state, (setup){.servers = __VA_ARGS__})

/* Real time has only a lower bound. */
static void assert_elapsed_ms(void **state, int64_t least, int64_t most)
{
    assert_between(ELAPSED_MS, least, transport_of(state) == RUN_SIMULATED ? most : INT64_MAX);
}

/* The sleep before attempt n is half to one and a half times min(base * 2^(n - 2), cap). */
static void assert_sleeps_double(int base_ms, int cap_ms)
{
    char sql[512];
    snprintf(sql, sizeof sql,
             "SELECT n, ms FROM (SELECT *, (n > 2) * min(%d << (n - 2), %d) AS mean FROM %s) "
             "WHERE ms NOT BETWEEN mean / 2 AND mean * 3 / 2",
             base_ms, cap_ms, GAPS);
    assert_rows(sql, "");
}

static void a_standby_or_closed_namenode_is_passed_over_at_once(void **state)
{
    CALL_ONCE(NN2_ACTIVE);
    assert_rows(TRIES, "nn1 0 StandbyException, nn2 1 -");
    assert_rows(CALL_IDS, "1");
    assert_elapsed_ms(state, 0, 10);
    CALL_ONCE(NN2_ACTIVE, .faults = CLOSED("nn1"));
    assert_rows(TRIES, "nn1 0 ConnectException, nn2 1 -");
    assert_rows(CALL_IDS, "1");
    assert_elapsed_ms(state, 0, 10);
}

static void clients_begin_at_a_random_namenode(void **state)
{
    CALL_ONCE(NN2_ACTIVE, .conf = "", .clients = 100);
    assert_between("SELECT count(*) FROM attempts WHERE n = 1 AND server = 'nn1'", 30, 70);
    assert_rows("SELECT count(*) FROM ops WHERE outcome = 'ok'", "100");
}

static void with_no_active_a_call_fails_after_16_attempts(void **state)
{
    CALL_ONCE(NN_PAIR ", active: none}", .duration = "5m", .clients = 50);
    assert_rows(OUTCOME, "16 failed StandbyException");
    assert_rows(OUT_OF_TURN, "");
    assert_sleeps_double(500, 15000);
    /* 1 + 2 + 4 + 8 + 10 * 15 s, give or take four standard errors. */
    assert_between("SELECT avg(end_us - start_us) / 1e6 FROM ops", 157, 173);
    CALL_ONCE(NN1_ACTIVE, .faults = CLOSED("nn"), .duration = "5m");
    assert_rows(OUTCOME, "16 failed ConnectException");
    assert_rows(OUT_OF_TURN, "");
    assert_sleeps_double(500, 15000);
}

static void failover_sleeps_are_spread_around_a_capped_doubling(void **state)
{
    CALL_ONCE(NN1_ACTIVE, .faults = CLOSED("nn"), .duration = "2s", .clients = 200,
              .conf = IN_ORDER ", dfs.client.failover.max.attempts: 4, "
                               "dfs.client.failover.sleep.base.millis: 100, "
                               "dfs.client.failover.sleep.max.millis: 500");
    assert_rows(OUTCOME, "5 failed ConnectException");
    assert_sleeps_double(100, 500);
    assert_between("SELECT avg(end_us - start_us) / 1000 FROM ops", 1045, 1160);
    assert_between("SELECT avg(ms * ms) - avg(ms) * avg(ms) FROM "
                   "(SELECT (end_us - start_us) / 1000 AS ms FROM ops)",
                   160 * 160, 225 * 225);
}

static void a_silent_namenode_is_pinged_and_left_at_the_rpc_timeout(void **state)
{
    CALL_ONCE(NN2_ACTIVE, .faults = NN1_SILENT, .duration = "150s");
    assert_rows(TRIES, "nn1 0 SocketTimeoutException, nn2 1 -");
    assert_rows(PINGS_S, "60");
    assert_elapsed_ms(state, 120000, 120100);
    CALL_ONCE(NN2_ACTIVE, .faults = NN1_SILENT, .duration = "5s",
              .conf = IN_ORDER ", ipc.client.rpc-timeout.ms: 3000, ipc.ping.interval: 1000");
    assert_rows(TRIES, "nn1 0 SocketTimeoutException, nn2 1 -");
    assert_rows(PINGS_S, "1, 2");
    assert_elapsed_ms(state, 3000, 3100);
}

static void without_an_rpc_timeout_the_pings_go_on(void **state)
{
    CALL_ONCE(NN2_ACTIVE, .faults = NN1_SILENT, .duration = "200s",
              .conf = IN_ORDER ", ipc.client.rpc-timeout.ms: 0");
    assert_rows(OUTCOME, "1 pending -");
    assert_rows(PINGS_S, "60, 120, 180");
}

static void a_close_after_the_request_fails_over_only_with_ha(void **state)
{
    const char *closes = "{when: {method: rename}, node: nn1, do: drop-request}";
    CALL_ONCE(NN2_ACTIVE, .faults = closes);
    assert_rows(TRIES, "nn1 0 EOFException, nn2 1 -");
    assert_rows(CALL_IDS, "1");
    assert_elapsed_ms(state, 0, 10);
    CALL_ONCE(ONE_NN, .faults = closes);
    assert_rows(OUTCOME, "1 failed EOFException");
}

static void a_lone_closed_namenode_is_tried_once(void **state)
{
    CALL_ONCE(ONE_NN, .faults = CLOSED("nn"));
    assert_rows(OUTCOME, "1 failed ConnectException");
    CALL_ONCE(ONE_NN, .faults = CLOSED("nn"), .conf = "ipc.client.connect.max.retries: 3");
    assert_rows(OUTCOME, "1 failed ConnectException");
    assert_elapsed_ms(state, 0, 1);
}

static void a_retriable_exception_is_tried_12_times_at_one_server(void **state)
{
    CALL_ONCE(NN1_ACTIVE, .faults = THROWS("org.apache.hadoop.ipc.RetriableException"),
              .duration = "3m");
    assert_rows(OUTCOME, "12 failed RetriableException");
    assert_rows("SELECT DISTINCT server FROM attempts", "nn1");
    assert_sleeps_double(500, 15000);
}

static void other_exceptions_are_final(void **state)
{
    CALL_ONCE(NN1_ACTIVE, .faults = THROWS(SAFE_MODE));
    assert_rows(OUTCOME, "1 failed SafeModeException");
    CALL_ONCE(NN1_ACTIVE, .faults = THROWS("java.io.FileNotFoundException"));
    assert_rows(OUTCOME, "1 failed FileNotFoundException");
}

static void the_retry_policy_waits_out_safe_mode(void **state)
{
    CALL_ONCE(ONE_NN, .faults = THROWS(SAFE_MODE), .duration = "2s",
              .conf = "dfs.client.retry.policy.enabled: true, "
                      "dfs.client.retry.policy.spec: '200,3'");
    assert_rows(OUTCOME, "5 failed SafeModeException");
    assert_elapsed_ms(state, 300, 1210);
}

static void a_yarn_retry_is_a_new_call(void **state)
{
    CALL_ONCE(RM_PAIR ", active: rm2}", .faults = CLOSED("rm1"), .op = "getNewApplication");
    assert_rows(TRIES, "rm1 0 ConnectException, rm2 0 -");
    assert_rows(CALL_IDS, "2");
    assert_elapsed_ms(state, 0, 10);
}

static void closed_resourcemanagers_are_tried_in_turn_for_the_longest_wait(void **state)
{
    CALL_ONCE(RM_PAIR "}", .faults = CLOSED("rm"), .op = "getNewApplication", .conf = QUICK_RM,
              .duration = "3s");
    assert_rows(OUTCOME, "6 failed ConnectException");
    assert_rows(OUT_OF_TURN, "");
    assert_sleeps_double(400, 400);
    CALL_ONCE(RM_PAIR "}", .faults = CLOSED("rm"), .op = "getNewApplication", .duration = "30m");
    assert_rows(OUTCOME, "31 failed ConnectException");
    assert_sleeps_double(30000, 30000);
}

static void a_submission_is_polled_until_it_is_stored(void **state)
{
    CALL_ONCE(RM_PAIR "}, zk: {role: zk, service_time: {store: 1s}}", .op = "submitApplication",
              .duration = "2s");
    assert_rows("SELECT method, count(*) FROM attempts GROUP BY method ORDER BY min(n)",
                "getNewApplication 1, submitApplication 1, getApplicationReport 6");
    assert_rows("SELECT DISTINCT ms FROM " GAPS " WHERE n > 3", "200");
    assert_rows("SELECT calls, outcome FROM ops", "8 ok");
    assert_elapsed_ms(state, 1000, 1020);
}

static void an_unknown_application_is_submitted_again(void **state)
{
    CALL_ONCE(RM_PAIR "}", .op = "submitApplication",
              .faults = "{when: {method: getApplicationReport, nth: 1}, do: throw, exception: "
                        "org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException}");
    assert_rows("SELECT method FROM attempts WHERE n <= 5",
                "getNewApplication, submitApplication, getApplicationReport, submitApplication, "
                "getApplicationReport");
    assert_rows("SELECT outcome FROM ops", "ok");
    assert_rows("SELECT value FROM totals WHERE name = 'marks.application_submitted'", "1");
}

static void threads_of_one_client_fail_over_once(void **state)
{
    CALL_ONCE(NN2_ACTIVE, .threads = 20);
    assert_rows(OUTCOME, "2 ok -");
    assert_rows("SELECT value FROM totals WHERE name = 'marks.proxy_failover'", "1");
}

static void backoff_closes_the_connection_under_all_its_calls(void **state)
{
    CALL_ONCE("nn: {role: namenode, service_time: {getFileInfo: 100ms}}", .op = "getFileInfo",
              .threads = 20, .duration = "1500ms",
              .conf = "dfs.namenode.handler.count: 2, ipc.server.handler.queue.size: 2, "
                      "ipc.8020.backoff.enable: true");
    assert_rows("SELECT count(*), max(attempts), outcome FROM ops GROUP BY outcome", "20 1 failed");
    assert_rows("SELECT max(value) FROM samples WHERE name = 'busy_handlers'", "2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_TRANSPORTS(a_standby_or_closed_namenode_is_passed_over_at_once),
        cmocka_unit_test(clients_begin_at_a_random_namenode),
        cmocka_unit_test(with_no_active_a_call_fails_after_16_attempts),
        cmocka_unit_test(failover_sleeps_are_spread_around_a_capped_doubling),
        cmocka_unit_test(a_silent_namenode_is_pinged_and_left_at_the_rpc_timeout),
        cmocka_unit_test(without_an_rpc_timeout_the_pings_go_on),
        ON_BOTH_TRANSPORTS(a_close_after_the_request_fails_over_only_with_ha),
        ON_BOTH_TRANSPORTS(a_lone_closed_namenode_is_tried_once),
        cmocka_unit_test(a_retriable_exception_is_tried_12_times_at_one_server),
        ON_BOTH_TRANSPORTS(other_exceptions_are_final),
        ON_BOTH_TRANSPORTS(the_retry_policy_waits_out_safe_mode),
        ON_BOTH_TRANSPORTS(a_yarn_retry_is_a_new_call),
        cmocka_unit_test(closed_resourcemanagers_are_tried_in_turn_for_the_longest_wait),
        cmocka_unit_test(a_submission_is_polled_until_it_is_stored),
        ON_BOTH_TRANSPORTS(an_unknown_application_is_submitted_again),
        ON_BOTH_TRANSPORTS(threads_of_one_client_fail_over_once),
        ON_BOTH_TRANSPORTS(backoff_closes_the_connection_under_all_its_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
