/* The client's pool, connects, timers, and what it makes of bad replies. */
#include "tests/support/rpc_rig.h"

static int accepted_count(rpc_rig *rig)
{
    testbed_run(&rig->bed, 0);
    int count = 0;
    for (const raw_peer *peer = rig->bed.peers; peer; peer = peer->next)
        count++;
    return count;
}

static void calls_share_a_connection_only_if_the_key_is_equal(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rpc_protocol *other = rpc_copy(&rig->bed.heap, &rig_protocol, sizeof rig_protocol);
    other->name = "other";
    rpc_proxy_options keys[10];
    for (size_t i = 0; i < RPC_COUNT(keys); i++)
        keys[i] = rig->options;
    keys[1].connection.user = rpc_copy_text(&rig->bed.heap, "al");
    keys[2].connection.connect_timeout_retries++;
    keys[3].connection.user = "bo";
    keys[4].connection.rpc_timeout_ns++;
    keys[5].connection.ping = false;
    keys[6].connection.ping_interval_ns++;
    keys[7].connection.max_idle_ns++;
    keys[8].connection.connect_policy.max_retries++;
    keys[9].protocol = other;
    for (int i = 0; i < (int)RPC_COUNT(keys); i++) {
        rig->options = keys[i];
        rig_proxy(rig);
        rig_call(rig, RIG_STATUS);
        assert_int_equal(accepted_count(rig), RPC_MAX(i - 1, 1));
    }
}

static void replies_in_any_order_find_their_calls(void **state)
{
    enum {
        CALLS = 100000
    };
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    service->manner = RIG_DEFERS;
    rig_outcome **calls = rpc_alloc(&rig->bed.heap, CALLS * sizeof *calls);
    for (int first = 0; first < CALLS; first += CALLS / 2) {
        for (int i = first; i < first + CALLS / 2; i++)
            calls[i] = rig_call(rig, RIG_STATUS);
        testbed_run(&rig->bed, 0);
        for (int i = first + CALLS / 2 - 1; i > first; i--) { /* the first of each half waits on */
            service->reason = rpc_format(&rig->bed.heap, "%d", i);
            rig_answer(service, i);
            assert_outcome(rig, calls[i], "");
            assert_string_equal(calls[i]->reason, service->reason);
        }
    }
    rpc_server_stop(service->server);
    assert_outcome(rig, calls[0], RPC_EOF_EXCEPTION);
    assert_outcome(rig, calls[CALLS / 2], RPC_EOF_EXCEPTION);
}

/* As a hedging client's are. */
static void one_call_id_on_two_connections_is_two_calls(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    service->manner = RIG_DEFERS;
    rig_outcome *calls[4];
    for (int i = 0; i < 4; i++) {
        rig->options.connection.user = i < 2 ? "al" : "bo";
        rig->bed.client.next_call_id = i % 2;
        rig_proxy(rig);
        calls[i] = rig_call(rig, RIG_STATUS);
        testbed_run(&rig->bed, 0);
    }
    for (const char *next = "1302"; *next; next++) {
        service->reason = next;
        rig_answer(service, *next - '0');
        assert_outcome(rig, calls[*next - '0'], "");
        assert_string_equal(calls[*next - '0']->reason, next);
    }
}

static void one_client_keeps_thousands_of_connections_apart(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    for (int i = 0; i < 4000; i++) {
        rig->options.connection.user = rpc_format(&rig->bed.heap, "user%d", i % 2000);
        rig_proxy(rig);
        rig_call(rig, RIG_STATUS);
    }
    assert_int_equal(accepted_count(rig), 2000);
}

static void a_refused_connect_is_tried_eleven_times(void **state)
{
    rpc_rig *rig = *state;
    rig_outcome *first = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 4500 * RPC_MS);
    rig_outcome *joined = rig_call(rig, RIG_STATUS);
    assert_outcome(rig, joined, RPC_CONNECT_EXCEPTION);
    assert_int_equal(first->at_ns, 10 * RPC_SECOND);
    assert_int_equal(joined->at_ns, 10 * RPC_SECOND);

    rig_outcome *lucky = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 2500 * RPC_MS);
    rig_serve(rig);
    assert_outcome(rig, lucky, "");
    assert_int_equal(lucky->at_ns, 13 * RPC_SECOND);
}

static void a_connect_timeout_is_tried_46_times(void **state)
{
    rpc_rig *rig = *state;
    testbed_rule(&rig->bed, FAULT_PARTITION);
    rig_outcome *call = rig_call(rig, RIG_STATUS);
    assert_outcome(rig, call, RPC_CONNECT_TIMEOUT_EXCEPTION);
    assert_int_equal(call->at_ns, 46 * (20 * RPC_SECOND));
}

static void the_timeout_rounds_up_to_the_ping_interval(void **state)
{
    static const struct {
        int ping, interval_ms, timeout_ms, pings, fails_ms;
    } rows[] = {
        {true, 400, 1000, 2, 1200}, {true, 60000, 120000, 1, 120000}, {true, 400, 300, 0, 300},
        {true, 400, 400, 0, 400},   {false, 400, 1000, 0, 1000},      {false, 400, 0, 0, 400},
        {true, 60000, 0, 60, 0},
    };
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        rpc_rig *rig = rig_open();
        rig_serve(rig)->manner = RIG_DEFERS;
        rig->options.connection.ping = rows[i].ping;
        rig->options.connection.ping_interval_ns = rows[i].interval_ms * RPC_MS;
        rig->options.connection.rpc_timeout_ns = rows[i].timeout_ms * RPC_MS;
        rig_outcome *first = rig_call(rig, RIG_STATUS);
        testbed_run(&rig->bed, 200 * RPC_MS);
        rig_outcome *second = rig_call(rig, RIG_STATUS);
        testbed_run(&rig->bed, RPC_HOUR);
        assert_string_equal(second->error, rows[i].fails_ms ? RPC_SOCKET_TIMEOUT_EXCEPTION : "");
        assert_int_equal(first->at_ns, rows[i].fails_ms * RPC_MS);
        assert_int_equal(second->at_ns, first->at_ns);
        assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_PING), rows[i].pings);
        rig_close(rig);
    }
}

static void a_stuck_call_on_a_busy_connection_never_times_out(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    service->manner = RIG_DEFERS;
    rig_outcome *stuck = rig_call(rig, RIG_STATUS);
    for (int i = 0; i < 10; i++) {
        testbed_run(&rig->bed, 100 * RPC_SECOND);
        service->manner = RIG_REPLIES;
        assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
    }
    assert_outcome(rig, stuck, RPC_SOCKET_TIMEOUT_EXCEPTION);
    assert_int_equal(stuck->at_ns, 1120 * RPC_SECOND);
}

static void any_byte_ends_the_silence(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rig_outcome *call = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 100 * RPC_SECOND);
    raw_send(rig->bed.accepted, "00");
    assert_outcome(rig, call, RPC_SOCKET_TIMEOUT_EXCEPTION);
    assert_int_equal(call->at_ns, 220 * RPC_SECOND);
}

static void idleness_counts_from_the_start_of_the_last_wait(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rig_call(rig, RIG_READ);
    testbed_run(&rig->bed, 4 * RPC_SECOND);
    raw_send(rig->bed.accepted, "[(08 00 10 00) ()]");
    testbed_run(&rig->bed, 6 * RPC_SECOND - 1);
    assert_int_equal(rig->bed.accepted->end, RPC_END_NONE);
    testbed_run(&rig->bed, 1);
    assert_int_equal(rig->bed.accepted->end, RPC_END_EOF);
}

static void a_close_while_idle_fails_the_next_call(void **state)
{
    rpc_rig *rig = *state;
    rpc_server *server = rig_serve(rig)->server;
    for (int idle_s = 9; idle_s <= 10; idle_s++) {
        assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
        rpc_server_stop(server);
        assert_true(rpc_server_listen(server, &rig->endpoints[0].address, &rig->bed.loop->problem));
        testbed_run(&rig->bed, idle_s * RPC_SECOND);
        assert_outcome(rig, rig_call(rig, RIG_STATUS), idle_s < 10 ? RPC_EOF_EXCEPTION : "");
    }
}

static void bad_replies_fail_their_call_or_the_connection(void **state)
{
    static const struct {
        const char *reply, *error;
        bool closes, remote;
    } rows[] = {
        {"[(08 00 10 01 22 ('E'))]", "E", false, true},
        {"[(08 00 10 01)]", "ServerDidNotSetExceptionClassName", false, true},
        {"[(08 00 10 00) (08 01) 01 02]", "", false, false},
        {"[(08 00 10 00) ()]", RPC_BAD_MESSAGE_EXCEPTION, false, false},
        {"[(08 00 10 00) 05 08]", RPC_BAD_MESSAGE_EXCEPTION, false, false},
        {"[(08 ff ff ff ff 0f 10 02 22 ('F'))]", "F", true, true},
        {"[(08 07 10 00) (08 01)]", RPC_IO_EXCEPTION, true, false},
        {WIRE_REPLY("00"), RPC_IO_EXCEPTION, true, false}, /* another client's id */
        {"[(ff)]", RPC_IO_EXCEPTION, true, false},
        {"[(08 00 10 01) 00]", RPC_HADOOP "ipc.RpcClientException", true, false},
        {"[]", RPC_HADOOP "ipc.RpcException", true, false},
        {"80 00 00 00", RPC_HADOOP "ipc.RpcException", true, false},
        {"08 00 00 01", RPC_HADOOP "ipc.RpcException", true, false},
    };
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        rpc_rig *rig = rig_open();
        rig_serve_raw(rig);
        rig_outcome *first = rig_call(rig, RIG_STATUS), *second = rig_call(rig, RIG_STATUS);
        testbed_run(&rig->bed, 0);
        raw_send(rig->bed.accepted, rows[i].reply);
        assert_outcome(rig, first, rows[i].error);
        testbed_run(&rig->bed, 0);
        assert_int_equal(first->remote, rows[i].remote);
        assert_string_equal(second->error, rows[i].closes ? rows[i].error : "");
        assert_int_equal(rig->bed.accepted->end == RPC_END_EOF, rows[i].closes);
        rig_close(rig);
    }
}

static void a_reset_is_a_socket_exception_unless_idle(void **state)
{
    rpc_rig *rig = *state;
    rig_serve_raw(rig);
    rig_outcome *call = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 0);
    raw_reset(rig->bed.accepted);
    assert_outcome(rig, call, RPC_SOCKET_EXCEPTION);

    call = rig_call(rig, RIG_READ);
    testbed_run(&rig->bed, 0);
    raw_send(rig->bed.accepted, "[(08 01 10 00) ()]");
    assert_outcome(rig, call, "");
    raw_reset(rig->bed.accepted);
    testbed_run(&rig->bed, RPC_SECOND);
    assert_outcome(rig, rig_call(rig, RIG_READ), RPC_IO_EXCEPTION);
}

static void halt(void *host, const void *response, const rpc_exception *error)
{
    rpc_host_halt(host);
}

static void a_host_that_halts_in_one_callback_gets_no_other(void **state)
{
    rpc_rig *rig = *state;
    rpc_call(rig_proxy(rig), RIG_STATUS, &(Ha__Empty)HA__EMPTY__INIT, halt, &rig->bed.client);
    rig_outcome *second = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, RPC_MINUTE);
    assert_true(rig->bed.client.halted);
    assert_false(second->done);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(calls_share_a_connection_only_if_the_key_is_equal),
        RIG_TEST(replies_in_any_order_find_their_calls),
        RIG_TEST(one_call_id_on_two_connections_is_two_calls),
        RIG_TEST(one_client_keeps_thousands_of_connections_apart),
        RIG_TEST(a_refused_connect_is_tried_eleven_times),
        RIG_TEST(a_connect_timeout_is_tried_46_times),
        cmocka_unit_test(the_timeout_rounds_up_to_the_ping_interval),
        RIG_TEST(a_stuck_call_on_a_busy_connection_never_times_out),
        RIG_TEST(any_byte_ends_the_silence),
        RIG_TEST(idleness_counts_from_the_start_of_the_last_wait),
        RIG_TEST(a_close_while_idle_fails_the_next_call),
        cmocka_unit_test(bad_replies_fail_their_call_or_the_connection),
        RIG_TEST(a_reset_is_a_socket_exception_unless_idle),
        RIG_TEST(a_host_that_halts_in_one_callback_gets_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
