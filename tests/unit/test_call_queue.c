/* Queues and schedulers in a server. The interop suite compares their order with Hadoop's. */
#include "tests/support/rpc_rig.h"

static rpc_queueing fair(uint64_t capacity, uint32_t levels)
{
    return (rpc_queueing){.queue = &rpc_fair_queue,
                          .scheduler = &rpc_decay_scheduler,
                          .settings = rpc_queue_defaults(capacity, levels)};
}

static rig_service *serve_with(rpc_rig *rig, rpc_queueing queueing)
{
    rig_service *service = rig_serve(rig);
    rpc_server_set_queueing(service->server, &queueing);
    service->manner = RIG_KEEPS_HANDLER;
    return service;
}

static void send_calls(raw_peer *peer, int first_id, int count)
{
    for (int id = first_id; id < first_id + count; id++)
        raw_send(peer, rpc_format(&peer->bed->heap, WIRE_CALL("%02x"), 2 * id));
    testbed_run(peer->bed, 0);
}

/* Answers each call as it reaches the handler, and lists their ids. */
static const char *served_order(rpc_rig *rig, rig_service *service)
{
    const char *order = "";
    for (size_t i = 0; i < rig_run_count(service); i++) {
        order = rpc_format(&rig->bed.heap, "%s%d ", order, rig_run_at(service, i).call_id);
        rig_answer(service, i);
        testbed_run(&rig->bed, 0);
    }
    return order;
}

static void a_blocked_reader_waits_for_the_last_level_alone(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = serve_with(rig, fair(2, 2));
    raw_peer *peer = rig_dial(rig, WIRE_HELLO);
    send_calls(peer, 0, 4);
    raw_peer *probe = rig_dial(rig, WIRE_HELLO "[" WIRE_HEADER("09", "01") "]");
    assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_READER_BLOCKED), 1);
    rig_answer(service, 0);
    testbed_run(&rig->bed, 0);
    assert_int_equal(rig_run_at(service, 1).call_id, 1);
    assert_int_equal(probe->end, RPC_END_NONE);
    rig_answer(service, 1);
    testbed_run(&rig->bed, 0);
    assert_int_equal(probe->end, RPC_END_EOF);
}

static void expect_refusal(raw_peer *peer, Ipc__Status status, const char *message)
{
    const Ipc__RpcResponseHeader *reply = rig_take_reply(peer);
    assert_int_equal(reply->status, status);
    assert_string_equal(reply->exception_class, RPC_RETRIABLE_EXCEPTION);
    assert_string_equal(reply->error_message, message);
    assert_int_equal(peer->end, status == IPC__STATUS__FATAL ? RPC_END_EOF : RPC_END_NONE);
}

static void backoff_disconnects_only_a_user_of_the_last_level(void **state)
{
    rpc_rig *rig = *state;
    rpc_queueing queueing = fair(2, 2);
    queueing.backoff = true;
    rig_service *service = serve_with(rig, queueing);
    raw_peer *peer = rig_dial(rig, WIRE_HELLO);
    send_calls(peer, 0, 4);
    expect_refusal(peer, IPC__STATUS__ERROR, "Server too busy");
    rig_answer(service, 0);
    raw_expect(peer, WIRE_REPLY("00"));
    send_calls(peer, 4, 1);
    expect_refusal(peer, IPC__STATUS__FATAL, "Server too busy - disconnecting");
}

static void slow_responses_bring_backoff_until_they_have_decayed(void **state)
{
    rpc_rig *rig = *state;
    rpc_queueing queueing = fair(100, 1);
    queueing.backoff = queueing.settings.backs_off_by_response_time = true;
    queueing.settings.response_limits_ns[0] = RPC_SECOND;
    rig->service_ns = 2 * RPC_SECOND;
    serve_with(rig, queueing)->manner = RIG_REPLIES;
    assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
    testbed_run(&rig->bed, 4 * RPC_SECOND);
    assert_outcome(rig, rig_call(rig, RIG_STATUS), RPC_RETRIABLE_EXCEPTION);
    testbed_run(&rig->bed, 5 * RPC_SECOND);
    assert_outcome(rig, rig_call(rig, RIG_STATUS), "");
}

static void replacing_the_queue_loses_no_waiting_or_blocked_call(void **state)
{
    rpc_rig *rig = *state;
    rig->server_options.readers = 2;
    rig_service *service = serve_with(rig, fair(4, 4));
    raw_peer *blocked = rig_dial(rig, WIRE_HELLO), *other = rig_dial(rig, WIRE_HELLO);
    send_calls(blocked, 0, 7);
    rpc_queueing smaller = fair(1, 1);
    rpc_server_set_queueing(service->server, &smaller);
    send_calls(other, 10, 1);
    rpc_server_set_queueing(service->server, &smaller);
    rpc_server_set_queueing(service->server, &smaller);
    send_calls(other, 11, 2);
    assert_string_equal(served_order(rig, service), "0 1 2 3 4 5 10 11 12 6 ");
}

static void servers_that_share_a_lock_take_turns_at_it(void **state)
{
    rpc_rig *rig = *state;
    rig->service_ns = 10 * RPC_MS;
    rig_service *first = rig_serve(rig);
    rig->service_ns = 0;
    rpc_server_options options = rpc_server_defaults();
    rpc_server *second = rpc_server_create(first->host, &options);
    rpc_server_share_lock(second, first->server);
    rpc_server_add(second, &rig_protocol, first);
    rpc_address address = {0};
    assert_true(rpc_server_listen(second, &address, &rig->bed.loop->problem));
    rig_call(rig, RIG_WRITE);
    testbed_run(&rig->bed, RPC_MS);
    rig->endpoints[0].address = address;
    rig_proxy(rig);
    rig_call(rig, RIG_READ);
    const rig_outcome *queued_behind_it = rig_call(rig, RIG_STATUS);
    assert_outcome(rig, queued_behind_it, "");
    assert_int_equal(queued_behind_it->at_ns, 10 * RPC_MS);
    rpc_server_destroy(second);
}

static void charge(rpc_scheduler *scheduler, const char *user, int calls)
{
    while (calls--)
        scheduler->handled(scheduler, &(rpc_queued_call){.user = user}, (rpc_call_times){0});
}

static uint32_t level_of(rpc_scheduler *scheduler, const char *user)
{
    return scheduler->level(scheduler, &(rpc_queued_call){.user = user});
}

static void a_level_stands_from_one_sweep_to_the_next(void **state)
{
    rpc_rig *rig = *state;
    rpc_queue_settings settings = rpc_queue_defaults(4, 4);
    rpc_scheduler *scheduler = rpc_decay_scheduler.create(&rig->bed.server, &settings);
    for (int i = 0; i < 10000; i++)
        charge(scheduler, rpc_format(&rig->bed.heap, "user%d", i), 2);
    charge(scheduler, "al/host@REALM", 19999);
    assert_int_equal(level_of(scheduler, "al"), 2);
    charge(scheduler, "al", 1);
    assert_int_equal(level_of(scheduler, "al"), 3);
    testbed_run(&rig->bed, 5 * RPC_SECOND);
    charge(scheduler, "user7", 100000);
    assert_int_equal(level_of(scheduler, "user7"), 0);
    assert_int_equal(level_of(scheduler, "al"), 3);
    testbed_run(&rig->bed, 5 * RPC_SECOND);
    assert_int_equal(level_of(scheduler, "user7"), 3);
    assert_int_equal(level_of(scheduler, "al"), 0);
    scheduler->destroy(scheduler);
}

/* In doubles 90 * 0.7 is just under 63 and 10 * 0.7 is 7, so each pair ends up with equal costs. */
static void costs_decay_with_javas_rounding(void **state)
{
    static const int pairs[][2] = {{90, 89}, {11, 10}};
    rpc_rig *rig = *state;
    rpc_queue_settings settings = rpc_queue_defaults(2, 2);
    settings.decay_ppm = 700000;
    for (size_t i = 0; i < RPC_COUNT(pairs); i++) {
        rpc_scheduler *scheduler = rpc_decay_scheduler.create(&rig->bed.server, &settings);
        charge(scheduler, "al", pairs[i][0]);
        charge(scheduler, "bo", pairs[i][1]);
        assert_int_equal(level_of(scheduler, "bo"), 0);
        testbed_run(&rig->bed, 5 * RPC_SECOND);
        assert_int_equal(level_of(scheduler, "bo"), 1);
        scheduler->destroy(scheduler);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_blocked_reader_waits_for_the_last_level_alone),
        RIG_TEST(backoff_disconnects_only_a_user_of_the_last_level),
        RIG_TEST(slow_responses_bring_backoff_until_they_have_decayed),
        RIG_TEST(replacing_the_queue_loses_no_waiting_or_blocked_call),
        RIG_TEST(servers_that_share_a_lock_take_turns_at_it),
        RIG_TEST(a_level_stands_from_one_sweep_to_the_next),
        RIG_TEST(costs_decay_with_javas_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
