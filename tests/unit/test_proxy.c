/* Retries and failover, as the servers see them. */
#include "tests/support/rpc_rig.h"

/* Two servers, and an HDFS HA client's settings. */
static rig_service *serve_pair(rpc_rig *rig)
{
    rig->options.server_count = 2;
    rig->options.connection.connect_policy.max_retries = 0;
    rig->options.policy = (rpc_retry_policy){.kind = RPC_RETRY_FAILOVER,
                                             .max_retries = 10,
                                             .max_failovers = 15,
                                             .sleep_ns = 500 * RPC_MS,
                                             .max_sleep_ns = 15 * RPC_SECOND};
    rig_serve(rig);
    rig_serve(rig);
    return rig->services;
}

static void an_idle_proxy_may_outlive_its_client(void **state)
{
    rpc_rig *rig = *state;
    rig_serve(rig);
    rpc_client *client = rpc_client_create(&rig->bed.client);
    size_t shared_count = rpc_map_count(&rig->bed.loop->shared);
    rpc_proxy *proxy = rpc_proxy_create(client, &rig->options);
    rpc_client_destroy(client);
    rpc_proxy_destroy(proxy);
    assert_int_equal(rpc_map_count(&rig->bed.loop->shared), shared_count);
}

static void attempts_are_counted_and_numbered_as_in_hadoop(void **state)
{
    static const struct {
        const char *thrown;
        size_t servers;
        bool yarn;
        size_t runs[2];
    } rows[] = {
        {RPC_STANDBY_EXCEPTION, 2, false, {8, 8}},    {RPC_STANDBY_EXCEPTION, 1, false, {16, 0}},
        {RPC_RETRIABLE_EXCEPTION, 2, false, {12, 0}}, {RPC_IO_EXCEPTION, 2, false, {1, 0}},
        {RPC_STANDBY_EXCEPTION, 2, true, {16, 15}},   {RPC_RETRIABLE_EXCEPTION, 2, true, {2, 0}},
    };
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        rpc_rig *rig = rig_open();
        rig_service *pair = serve_pair(rig);
        pair[0].throws = pair[1].throws = rows[i].thrown;
        rig->options.server_count = rows[i].servers;
        if (rows[i].yarn) {
            rig->options.renumbers_retries = true;
            rig->options.policy.max_retries = 0;
            rig->options.policy.max_failovers = 30;
        }
        assert_outcome(rig, rig_call(rig, RIG_STATUS), rows[i].thrown);
        assert_int_equal(rig_run_count(&pair[0]), rows[i].runs[0]);
        assert_int_equal(rig_run_count(&pair[1]), rows[i].runs[1]);
        size_t used = rows[i].runs[1] ? 2 : 1;
        for (size_t n = 0; n < rows[i].runs[0] + rows[i].runs[1]; n++) {
            rig_run run = rig_run_at(&pair[n % used], n / used);
            assert_int_equal(run.call_id, rows[i].yarn ? n : 0);
            assert_int_equal(run.retry_count, rows[i].yarn ? 0 : n);
            assert_int_equal(run.at_ns > 0, n > 1);
        }
        rig_close(rig);
    }
}

static void a_timeout_fails_over_only_marked_methods(void **state)
{
    rpc_rig *rig = *state;
    serve_pair(rig)->manner = RIG_DEFERS;
    rig_outcome *unmarked = rig_call(rig, RIG_READ), *idempotent = rig_call(rig, RIG_STATUS);
    assert_outcome(rig, rig_call(rig, RIG_WRITE), "");
    assert_outcome(rig, idempotent, "");
    assert_outcome(rig, unmarked, RPC_SOCKET_TIMEOUT_EXCEPTION);
}

static void calls_that_fail_together_move_the_proxy_once_and_it_stays(void **state)
{
    rpc_rig *rig = *state;
    rig_service *pair = serve_pair(rig);
    pair[0].throws = RPC_STANDBY_EXCEPTION;
    for (int i = 0; i < 4; i++)
        rig_call(rig, RIG_READ);
    testbed_run(&rig->bed, RPC_MINUTE);
    assert_outcome(rig, rig_call(rig, RIG_READ), "");
    assert_int_equal(rig_run_count(&pair[0]), 4);
    assert_int_equal(rig_run_count(&pair[1]), 5);
    assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_PROXY_FAILOVER), 1);
}

static void a_methods_own_policy_wins(void **state)
{
    static const rpc_method_policy never = {RIG_READ, {0}};
    rpc_rig *rig = *state;
    serve_pair(rig)->throws = RPC_STANDBY_EXCEPTION;
    rig->options.method_policies = &never;
    rig->options.method_policy_count = 1;
    assert_outcome(rig, rig_call(rig, RIG_READ), RPC_STANDBY_EXCEPTION);
    assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
}

static void shuffled_proxies_start_at_either_server_and_reach_both(void **state)
{
    rpc_rig *rig = *state;
    rig_service *pair = serve_pair(rig);
    pair[0].throws = RPC_STANDBY_EXCEPTION;
    rig->options.shuffle = true;
    for (int i = 0; i < 100; i++) {
        rig_proxy(rig);
        assert_outcome(rig, rig_call(rig, RIG_READ), "");
    }
    assert_in_range(rig_run_count(&pair[0]), 30, 70);
}

static void call_ids_wrap_to_zero(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    rig->bed.client.next_call_id = INT32_MAX;
    rig_call(rig, RIG_READ);
    assert_outcome(rig, rig_call(rig, RIG_READ), "");
    assert_int_equal(rig_run_at(service, 0).call_id, INT32_MAX);
    assert_int_equal(rig_run_at(service, 1).call_id, 0);
}

static void a_cancel_silences_calls_in_every_state(void **state)
{
    rpc_rig *rig = *state;
    rig_service *pair = serve_pair(rig);
    rig_outcome *connecting = rig_call(rig, RIG_READ);
    rpc_proxy_cancel(rig->proxy);
    pair->throws = RPC_RETRIABLE_EXCEPTION;
    rig_outcome *sleeping = rig_call(rig, RIG_READ);
    testbed_run(&rig->bed, 0);
    pair->throws = NULL;
    pair->manner = RIG_DEFERS;
    rig_outcome *sent = rig_call(rig, RIG_READ);
    rpc_proxy_cancel(rig->proxy);
    rig_outcome *kept = rig_call(rig, RIG_READ);
    testbed_run(&rig->bed, RPC_MINUTE);
    assert_int_equal(rig_run_count(pair), 4);
    rig_answer(pair, 2);
    rig_answer(pair, 3);
    assert_outcome(rig, kept, "");
    assert_false(connecting->done || sleeping->done || sent->done);
    assert_int_equal(rig_run_count(&pair[1]), 0);
}

static void cancel(void *rig, const void *response, const rpc_exception *error)
{
    rpc_proxy_cancel(((rpc_rig *)rig)->proxy);
}

static void a_callback_may_cancel_the_calls_that_are_failing_with_it(void **state)
{
    rpc_rig *rig = *state;
    rig_serve(rig)->manner = RIG_DEFERS;
    rpc_call(rig_proxy(rig), RIG_READ, &(Ha__Empty)HA__EMPTY__INIT, cancel, rig);
    rig_outcome *second = rig_call(rig, RIG_READ);
    testbed_run(&rig->bed, RPC_HOUR);
    assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_RPC_TIMEOUT), 1);
    assert_false(second->done);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_idle_proxy_may_outlive_its_client),
        cmocka_unit_test(attempts_are_counted_and_numbered_as_in_hadoop),
        RIG_TEST(a_timeout_fails_over_only_marked_methods),
        RIG_TEST(calls_that_fail_together_move_the_proxy_once_and_it_stays),
        RIG_TEST(a_methods_own_policy_wins),
        RIG_TEST(shuffled_proxies_start_at_either_server_and_reach_both),
        RIG_TEST(call_ids_wrap_to_zero),
        RIG_TEST(a_cancel_silences_calls_in_every_state),
        RIG_TEST(a_callback_may_cancel_the_calls_that_are_failing_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
