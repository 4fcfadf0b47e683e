/* The server's threads, queue, lock and scans. */
#include "tests/support/rpc_rig.h"

#define PING "[" WIRE_HEADER("07", "01") "]"
#define UNKNOWN_PING "[" WIRE_HEADER("09", "01") "]" /* refused by the reader itself */
#define FOUR_CALLS WIRE_CALL("00") WIRE_CALL("02") WIRE_CALL("04") WIRE_CALL("06")

/* One handler, which the first call keeps, and room for two calls to wait. */
static rig_service *serve_stuck(rpc_rig *rig)
{
    rig->server_options.queue_per_handler = 2;
    rig_service *service = rig_serve(rig);
    service->manner = RIG_KEEPS_HANDLER;
    return service;
}

static void come_unstuck(rpc_rig *rig, rig_service *service)
{
    service->manner = RIG_REPLIES;
    rig_answer(service, 0);
    testbed_run(&rig->bed, 0);
}

static void handlers_bound_the_calls_in_service(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.handlers = 2;
    rig->service_ns = 10 * RPC_MS;
    rig->bed.server.work_ppm = 3 * RPC_PPM;
    rig_service *service = rig_serve(rig);
    rig_dial(rig, WIRE_HELLO FOUR_CALLS WIRE_CALL("08"));
    testbed_run(&rig->bed, RPC_SECOND);
    for (int i = 0; i < 5; i++) {
        assert_int_equal(rig_run_at(service, i).call_id, i);
        assert_int_equal(rig_run_at(service, i).at_ns, (i / 2 + 1) * 30 * RPC_MS);
    }
}

static void a_full_queue_stalls_one_readers_connections(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.readers = 2;
    rig_service *service = serve_stuck(rig);
    raw_peer *busy = rig_dial(rig, WIRE_HELLO WIRE_CALL("00") WIRE_CALL("02") WIRE_CALL("04"));
    assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_READER_BLOCKED), 0);
    raw_send(busy, WIRE_CALL("06") WIRE_CALL("08"));
    raw_peer *probes[6];
    for (int i = 0; i < 6; i++) {
        probes[i] = rig_dial(rig, WIRE_HELLO UNKNOWN_PING);
        assert_int_equal(probes[i]->end, i % 2 ? RPC_END_NONE : RPC_END_EOF);
    }
    assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_READER_BLOCKED), 1);
    raw_close(probes[1]);
    come_unstuck(rig, service);
    raw_expect(busy, WIRE_REPLY("00") WIRE_REPLY("01") WIRE_REPLY("02") WIRE_REPLY("03")
                         WIRE_REPLY("04"));
    assert_int_equal(probes[3]->end, RPC_END_EOF);
    assert_int_equal(probes[5]->end, RPC_END_EOF);
}

/* With any work that is quadratic in the backlog, this crawls. */
static void a_long_backlog_drains_one_call_at_a_time(void **state)
{
    rpc_rig *rig = *state;
    rig->service_ns = RPC_US;
    rig_service *service = rig_serve(rig);
    rig_outcome *last = NULL;
    for (int i = 0; i < 200000; i++)
        last = rig_call(rig, RIG_STATUS);
    assert_outcome(rig, last, "");
    assert_int_equal(rig_run_count(service), 200000);
    assert_int_equal(last->at_ns, 200000 * RPC_US);
}

static void backoff_is_fatal_and_queued_calls_are_skipped(void **state)
{
    for (int fails_over = 0; fails_over < 2; fails_over++) {
        rpc_rig *rig = rig_open();
        rig->server_options.backoff = true;
        rig->server_options.backoff_fails_over = fails_over;
        rig_service *service = serve_stuck(rig);
        raw_peer *peer = rig_dial(rig, WIRE_HELLO FOUR_CALLS);
        const Ipc__RpcResponseHeader *reply = rig_take_reply(peer);
        assert_int_equal(reply->call_id, 3);
        assert_int_equal(reply->status, IPC__STATUS__FATAL);
        assert_int_equal(reply->error_code, IPC__ERROR_CODE__ERROR_RPC_SERVER);
        assert_string_equal(reply->exception_class,
                            fails_over ? RPC_STANDBY_EXCEPTION : RPC_RETRIABLE_EXCEPTION);
        assert_int_equal(peer->end, RPC_END_EOF);
        assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_BACKOFF), 1);
        come_unstuck(rig, service);
        assert_int_equal(rig_run_count(service), 1);
        rig_close(rig);
    }
}

static void eof_skips_queued_calls_and_lets_the_running_one_finish(void **state)
{
    rpc_rig *rig = *state;
    rig->service_ns = RPC_MS;
    rig_service *service = rig_serve(rig);
    raw_close(rig_dial(rig, WIRE_HELLO FOUR_CALLS));
    testbed_run(&rig->bed, RPC_SECOND);
    assert_int_equal(rig_run_count(service), 1);
}

static void deferred_and_held_replies_free_the_handler_and_are_overtaken(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    service->manner = RIG_DEFERS;
    raw_peer *peer = rig_dial(rig, WIRE_HELLO WIRE_CALL("00"));
    service->manner = RIG_HOLDS_REPLY;
    raw_send(peer, WIRE_CALL("02"));
    testbed_run(&rig->bed, 0);
    rpc_incoming *held = rig_run_at(service, 1).call;
    assert_string_equal(rpc_incoming_user(held), "al");
    rpc_incoming_hold(held);
    rpc_incoming_release(held);
    service->manner = RIG_REPLIES;
    raw_send(peer, WIRE_CALL("04"));
    raw_expect(peer, WIRE_REPLY("02"));
    rpc_incoming_release(held);
    rig_answer(service, 0);
    raw_expect(peer, WIRE_REPLY("01") WIRE_REPLY("00"));
}

static void the_lock_is_shared_by_readers_and_fair(void **state)
{
    static const struct {
        const char *method;
        int ends_ms;
    } rows[] = {{RIG_READ, 1},   {RIG_READ, 1}, {RIG_WRITE, 2}, {RIG_READ, 3},
                {RIG_STATUS, 1}, {RIG_READ, 3}, {RIG_WRITE, 4}, {RIG_WRITE, 5}};
    rpc_rig *rig = *state;
    rig->server_options.handlers = 10;
    rig->service_ns = RPC_MS;
    rig_serve(rig);
    rig_outcome *calls[RPC_COUNT(rows)];
    for (size_t i = 0; i < RPC_COUNT(rows); i++)
        calls[i] = rig_call(rig, rows[i].method);
    for (size_t i = 0; i < RPC_COUNT(rows); i++) {
        assert_outcome(rig, calls[i], "");
        assert_int_equal(calls[i]->at_ns, rows[i].ends_ms * RPC_MS);
    }
}

static void the_idle_scan_has_a_threshold_and_a_limit(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.idle_threshold = 5;
    rig->server_options.idle_kill_max = 2;
    rig_serve(rig)->manner = RIG_DEFERS;
    raw_peer *peers[7] = {rig_dial(rig, WIRE_HELLO WIRE_CALL("00"))};
    for (int i = 1; i < 7; i++)
        peers[i] = rig_dial(rig, WIRE_HELLO);
    static const int closed_by_scan[] = {0, 0, 2, 3, 3};
    for (size_t scan = 0; scan < RPC_COUNT(closed_by_scan); scan++) {
        raw_send(peers[1], PING);
        testbed_run(&rig->bed, 10 * RPC_SECOND);
        for (int i = 0; i < 7; i++)
            assert_int_equal(peers[i]->end == RPC_END_EOF, i >= 2 && i < 2 + closed_by_scan[scan]);
    }
}

/* Asks for 40 replies of 1 MiB, and reads none. */
static raw_peer *dial_deaf(rpc_rig *rig, rig_service *service)
{
    service->reason = memset(rpc_alloc(&rig->bed.heap, (1 << 20) + 1), 'x', 1 << 20);
    raw_peer *peer = rig_dial(rig, WIRE_HELLO);
    rpc_stream_pause(peer->stream);
    for (int i = 0; i < 10; i++)
        raw_send(peer, FOUR_CALLS);
    testbed_run(&rig->bed, RPC_SECOND);
    return peer;
}

static void a_peer_that_does_not_read_is_not_read_from(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    raw_peer *peer = dial_deaf(rig, service);
    assert_int_equal(rig_run_count(service), 20);
    assert_outcome(rig, rig_call(rig, RIG_READ), "");
    rpc_stream_resume(peer->stream);
    AWAIT(&rig->bed, peer->received.size > 40 << 20);
}

static void stuck_replies_are_purged(void **state)
{
    rpc_rig *rig = *state;
    raw_peer *peer = dial_deaf(rig, rig_serve(rig));
    raw_peer *bystander = rig_dial(rig, WIRE_HELLO WIRE_CALL("00"));
    testbed_run(&rig->bed, 29 * RPC_MINUTE);
    assert_int_equal(peer->stream->end, RPC_END_NONE);
    testbed_run(&rig->bed, RPC_MINUTE);
    assert_int_equal(peer->stream->end, RPC_END_RESET);
    assert_int_equal(bystander->end, RPC_END_NONE);
}

static void connections_past_the_limit_are_closed(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.max_connections = 1;
    rig_serve(rig);
    raw_peer *first = rig_dial(rig, WIRE_HELLO);
    assert_int_equal(rig_dial(rig, "")->end, RPC_END_EOF);
    raw_close(first);
    assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
}

static void connects_stall_while_a_frozen_backlog_is_full(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.listen_backlog = 1;
    rig_serve(rig);
    rpc_host_freeze(&rig->bed.server);
    rig_dial(rig, WIRE_HELLO);
    rig_outcome *call = rig_call(rig, RIG_STATUS);
    testbed_run(&rig->bed, 2 * RPC_SECOND);
    rpc_host_thaw(&rig->bed.server);
    assert_outcome(rig, call, "");
    assert_int_equal(call->at_ns, 3 * RPC_SECOND);
}

static void one_port_serves_several_protocols_and_versions(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = rig_serve(rig);
    rpc_protocol *protocols = rpc_alloc(&rig->bed.heap, 3 * sizeof *protocols);
    rig_service *others = rpc_alloc(&rig->bed.heap, 2 * sizeof *others);
    protocols[0] = protocols[1] = protocols[2] = rig_protocol;
    protocols[0].name = "other";
    protocols[1].version = 2;
    protocols[2].version = 3;
    for (int i = 0; i < 2; i++) {
        others[i] = (rig_service){.host = service->host, .throws = i ? "second" : "other"};
        rpc_server_add(service->server, &protocols[i], &others[i]);
    }
    assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
    const char *errors[] = {"other", "second", RPC_HADOOP "ipc.RPC$VersionMismatch"};
    for (int i = 0; i < 3; i++) {
        rig->options.protocol = &protocols[i];
        rig_proxy(rig);
        assert_outcome(rig, rig_call(rig, RIG_STATUS), errors[i]);
    }
    /* The method header decides, whatever protocol the context named. */
    raw_peer *peer =
        rig_dial(rig, WIRE_HELLO WIRE_CALL("00") "[" WIRE_HEADER(
                          "02", "00") "(0a ('" RIG_STATUS "') 12 ('other') 18 01) ()]");
    raw_expect(peer, WIRE_REPLY("00"));
    assert_string_equal(rig_take_reply(peer)->exception_class, "other");
}

static void a_stop_drops_unseen_calls_and_the_server_listens_again(void **state)
{
    rpc_rig *rig = *state;
    rig->service_ns = RPC_MS;
    rig->server_options.queue_per_handler = 1;
    rig_service *service = rig_serve(rig);
    raw_peer *peer = rig_dial(rig, WIRE_HELLO FOUR_CALLS);
    rpc_server_stop(service->server);
    raw_peer *refused = raw_connect(&rig->bed, rig->endpoints[0].address);
    testbed_run(&rig->bed, 0);
    assert_int_equal(peer->end, RPC_END_EOF);
    assert_int_equal(refused->end, RPC_END_REFUSED);
    assert_true(
        rpc_server_listen(service->server, &rig->endpoints[0].address, &rig->bed.loop->problem));
    assert_outcome(rig, rig_call(rig, RIG_WRITE), "");
    assert_int_equal(rig_run_count(service), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(handlers_bound_the_calls_in_service),
        RIG_TEST(a_full_queue_stalls_one_readers_connections),
        RIG_TEST(a_long_backlog_drains_one_call_at_a_time),
        cmocka_unit_test(backoff_is_fatal_and_queued_calls_are_skipped),
        RIG_TEST(eof_skips_queued_calls_and_lets_the_running_one_finish),
        RIG_TEST(deferred_and_held_replies_free_the_handler_and_are_overtaken),
        RIG_TEST(the_lock_is_shared_by_readers_and_fair),
        RIG_TEST(the_idle_scan_has_a_threshold_and_a_limit),
        RIG_TEST(a_peer_that_does_not_read_is_not_read_from),
        RIG_TEST(stuck_replies_are_purged),
        RIG_TEST(connections_past_the_limit_are_closed),
        RIG_TEST(connects_stall_while_a_frozen_backlog_is_full),
        RIG_TEST(one_port_serves_several_protocols_and_versions),
        RIG_TEST(a_stop_drops_unseen_calls_and_the_server_listens_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
