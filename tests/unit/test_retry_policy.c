/* The decisions and delays of each retry policy. */
#include "rpc/retry_policy.h"
#include "tests/support/testing.h"

#define FAIL RPC_ACTION_FAIL
#define RETRY RPC_ACTION_RETRY
#define OVER RPC_ACTION_FAIL_OVER

static const rpc_retry_policy hdfs = {.kind = RPC_RETRY_FAILOVER,
                                      .max_retries = 10,
                                      .max_failovers = 15,
                                      .sleep_ns = 500 * RPC_MS,
                                      .max_sleep_ns = 15 * RPC_SECOND};

typedef struct row {
    const char *class_name;
    bool remote;
    rpc_retry_counts counts;
    int unmarked, marked;
    int64_t mean_ms;
} row;

/* Each delay is the mean times [0.5, 1.5), or for a fixed policy the mean itself. */
static void check(const rpc_retry_policy *policy, const row *rows, size_t count)
{
    rpc_random random = rpc_random_stream(1, "delays", "");
    for (const row *next = rows; next < rows + count; next++) {
        rpc_exception error = {next->class_name, "", next->remote};
        int64_t least = RPC_NEVER, most = 0, mean = next->mean_ms * RPC_MS;
        for (int i = 0; i < 600; i++) {
            rpc_marking marking = (rpc_marking)(i % 3);
            rpc_retry_action action =
                rpc_retry_decide(policy, &error, next->counts, marking, &random);
            if ((int)action.decision != (marking == RPC_UNMARKED ? next->unmarked : next->marked))
                fail_msg("row %td, marking %d: decision %d", next - rows, marking, action.decision);
            least = action.decision == FAIL ? least : RPC_MIN(least, action.delay_ns);
            most = RPC_MAX(most, action.delay_ns);
        }
        if (!mean || policy->kind == RPC_RETRY_FIXED) {
            assert_int_equal(most, mean);
            continue;
        }
        assert_in_range(least, mean / 2, mean * 6 / 10);
        assert_in_range(most, mean * 14 / 10, mean * 3 / 2 - 1);
    }
}

static void the_failover_table(void **state)
{
    static const row rows[] = {
        {RPC_STANDBY_EXCEPTION, true, {0, 0}, OVER, OVER, 0},
        {RPC_STANDBY_EXCEPTION, true, {14, 14}, OVER, OVER, 15000},
        {RPC_STANDBY_EXCEPTION, true, {15, 15}, FAIL, FAIL, 0},
        {RPC_RETRIABLE_EXCEPTION, true, {12, 2}, RETRY, RETRY, 15000},
        {RPC_STANDBY_EXCEPTION, true, {13, 2}, FAIL, FAIL, 0},
        {"javax.security.sasl.SaslException", false, {0, 0}, FAIL, FAIL, 0},
        {RPC_CONNECT_EXCEPTION, false, {3, 1}, OVER, OVER, 1000},
        {RPC_CONNECT_TIMEOUT_EXCEPTION, false, {3, 1}, OVER, OVER, 1000},
        {RPC_EOF_EXCEPTION, false, {3, 1}, OVER, OVER, 1000},
        {RPC_NO_ROUTE_EXCEPTION, false, {3, 1}, OVER, OVER, 1000},
        {RPC_UNKNOWN_HOST_EXCEPTION, false, {3, 0}, OVER, OVER, 0},
        {RPC_HADOOP "ipc.ObserverRetryOnActiveException", true, {3, 2}, OVER, OVER, 2000},
        {RPC_RETRIABLE_EXCEPTION, true, {3, 1}, RETRY, RETRY, 4000},
        {RPC_RETRIABLE_EXCEPTION, false, {0, 0}, RETRY, RETRY, 0},
        {RPC_HADOOP "security.token.SecretManager$InvalidToken", false, {0, 0}, FAIL, FAIL, 0},
        {RPC_ACCESS_CONTROL_EXCEPTION, false, {0, 0}, FAIL, FAIL, 0},
        {RPC_SOCKET_TIMEOUT_EXCEPTION, false, {3, 1}, FAIL, OVER, 4000},
        {RPC_SOCKET_EXCEPTION, false, {0, 0}, FAIL, OVER, 0},
        {RPC_IO_EXCEPTION, true, {0, 0}, FAIL, FAIL, 0},
        {RPC_EOF_EXCEPTION, true, {0, 0}, FAIL, FAIL, 0},
    };
    check(&hdfs, rows, RPC_COUNT(rows));
}

static void yarn_sees_remote_exceptions_as_local(void **state)
{
    static const row rows[] = {
        {RPC_IO_EXCEPTION, true, {0, 0}, FAIL, OVER, 0},
        {RPC_EOF_EXCEPTION, true, {0, 0}, OVER, OVER, 0},
        {RPC_HADOOP "yarn.exceptions.YarnException", true, {0, 0}, FAIL, FAIL, 0},
        {RPC_HADOOP "security.authorize.AuthorizationException", true, {0, 0}, FAIL, FAIL, 0},
        {"java.lang.NullPointerException", true, {0, 0}, FAIL, FAIL, 0},
    };
    rpc_retry_policy policy = hdfs;
    policy.unwraps_remote = true;
    check(&policy, rows, RPC_COUNT(rows));
}

static void a_fixed_policy_retries_its_exact_classes(void **state)
{
    static const row rows[] = {
        {RPC_IO_EXCEPTION, false, {29, 0}, RETRY, RETRY, 1000},
        {RPC_IO_EXCEPTION, false, {30, 0}, FAIL, FAIL, 0},
        {RPC_IO_EXCEPTION, true, {0, 0}, FAIL, FAIL, 0},
        {RPC_EOF_EXCEPTION, false, {0, 0}, FAIL, FAIL, 0},
    };
    check(&(rpc_retry_policy){.kind = RPC_RETRY_FIXED,
                              .max_retries = 30,
                              .sleep_ns = RPC_SECOND,
                              .classes = (const char *[]){RPC_IO_EXCEPTION, NULL}},
          rows, RPC_COUNT(rows));
    check(&(rpc_retry_policy){0}, &rows[3], 1);
}

static void steps_allow_one_retry_more_than_their_sum(void **state)
{
    static const row rows[] = {
        {RPC_EOF_EXCEPTION, false, {2, 0}, RETRY, RETRY, 1000},
        {RPC_RETRIABLE_EXCEPTION, true, {3, 0}, RETRY, RETRY, 6000},
        {"SafeMode", true, {5, 0}, RETRY, RETRY, 6000},
        {RPC_EOF_EXCEPTION, false, {6, 0}, FAIL, FAIL, 0},
        {RPC_STANDBY_EXCEPTION, true, {0, 0}, FAIL, FAIL, 0},
    };
    static const rpc_retry_step steps[] = {{RPC_SECOND, 2}, {6 * RPC_SECOND, 3}};
    check(&(rpc_retry_policy){.kind = RPC_RETRY_STEPS,
                              .steps = steps,
                              .step_count = 2,
                              .classes = (const char *[]){"SafeMode", NULL}},
          rows, RPC_COUNT(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_failover_table),
        cmocka_unit_test(yarn_sees_remote_exceptions_as_local),
        cmocka_unit_test(a_fixed_policy_retries_its_exact_classes),
        cmocka_unit_test(steps_allow_one_retry_more_than_their_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
