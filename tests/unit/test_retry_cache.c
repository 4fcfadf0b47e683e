/* Duplicates of a call, each on a connection of its own. */
#include "tests/support/rpc_rig.h"

#define CALL(id) WIRE_HELLO WIRE_CALL(id)
#define CALL_FROM(client)                                                                          \
    WIRE_HELLO "[(08 02 10 00 18 00 22 (" client "))" WIRE_METHOD(RIG_STATUS) "()]"

static rig_service *serve_cached(rpc_rig *rig)
{
    rig->server_options.handlers = 2;
    rig_service *service = rig_serve(rig);
    service->cache = rpc_retry_cache_create(service->host, RPC_MINUTE);
    return service;
}

static void a_failure_runs_again_and_a_success_is_replayed(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = serve_cached(rig);
    service->throws = "E";
    assert_string_equal(rig_take_reply(rig_dial(rig, CALL("00")))->exception_class, "E");
    service->throws = NULL;
    raw_expect(rig_dial(rig, CALL("00")), WIRE_REPLY("00"));
    service->throws = "E";
    raw_expect(rig_dial(rig, CALL("00")), WIRE_REPLY("00"));
    assert_int_equal(rig_run_count(service), 2);
    assert_int_equal(testbed_marks(&rig->bed, RPC_MARK_RETRY_CACHE_HIT), 1);
}

static void duplicates_wait_holding_handlers(void **state)
{
    for (int first_counts = 0; first_counts < 2; first_counts++) {
        rpc_rig *rig = rig_open();
        rig_service *service = serve_cached(rig);
        service->manner = RIG_HOLDS_REPLY;
        raw_close(rig_dial(rig, CALL("00")));
        service->manner = RIG_REPLIES;
        raw_peer *duplicates[] = {rig_dial(rig, CALL("00")), rig_dial(rig, CALL("00"))};
        raw_peer *other = rig_dial(rig, CALL("02"));
        assert_int_equal(rig_run_count(service), 1);
        assert_int_equal(duplicates[0]->received.size, 0);
        if (!first_counts)
            rpc_retry_cache_skip(rig_run_at(service, 0).call);
        rpc_incoming_release(rig_run_at(service, 0).call);
        raw_expect(duplicates[0], WIRE_REPLY("00"));
        raw_expect(duplicates[1], WIRE_REPLY("00"));
        raw_expect(other, WIRE_REPLY("01"));
        assert_int_equal(rig_run_count(service), first_counts ? 2 : 3);
        rig_close(rig);
    }
}

static void a_new_entry_evicts_the_expired_even_behind_a_running_call(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = serve_cached(rig);
    service->manner = RIG_DEFERS;
    raw_peer *running = rig_dial(rig, CALL("00"));
    service->manner = RIG_REPLIES;
    rig_dial(rig, CALL("02"));
    testbed_run(&rig->bed, RPC_MINUTE);
    rig_dial(rig, CALL("04"));
    testbed_run(&rig->bed, 1);
    rig_dial(rig, CALL("02"));
    assert_int_equal(rig_run_count(service), 3);
    rig_dial(rig, CALL("06") WIRE_CALL("02"));
    assert_int_equal(rig_run_count(service), 5);
    rig_answer(service, 0);
    raw_expect(running, WIRE_REPLY("00"));
}

static void the_key_needs_a_client_id(void **state)
{
    rig_service *service = serve_cached(*state);
    for (int i = 0; i < 2; i++) {
        rig_dial(*state, CALL_FROM(WIRE_ID));
        rig_dial(*state, CALL_FROM("'fedcba9876543210'"));
        rig_dial(*state, CALL_FROM(""));
    }
    assert_int_equal(rig_run_count(service), 4);
}

static void a_result_learnt_elsewhere_is_replayed(void **state)
{
    rpc_rig *rig = *state;
    rig_service *service = serve_cached(rig);
    Ha__GetServiceStatusResponse status = HA__GET_SERVICE_STATUS_RESPONSE__INIT;
    status.state = HA__HASERVICE_STATE__STANDBY;
    rpc_retry_cache_put(service->cache,
                        &(rpc_call_identity){spell_bytes(&rig->bed.heap, WIRE_ID), 0, 0}, &status);
    raw_expect(rig_dial(rig, CALL("00")), "[" WIRE_SUCCESS("00") "(08 02)]");
    assert_int_equal(rig_run_count(service), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_failure_runs_again_and_a_success_is_replayed),
        cmocka_unit_test(duplicates_wait_holding_handlers),
        RIG_TEST(a_new_entry_evicts_the_expired_even_behind_a_running_call),
        RIG_TEST(the_key_needs_a_client_id),
        RIG_TEST(a_result_learnt_elsewhere_is_replayed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
