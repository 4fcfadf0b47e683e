#include "tests/support/rpc_rig.h"

#include <stdio.h>

#include "rpc/frame.h"

size_t rig_run_count(const rig_service *service)
{
    return service->runs.size / sizeof(rig_run);
}

rig_run rig_run_at(const rig_service *service, size_t index)
{
    assert_true(index < rig_run_count(service));
    return ((const rig_run *)(const void *)service->runs.bytes)[index];
}

void rig_answer(rig_service *service, size_t index)
{
    rpc_incoming *call = rig_run_at(service, index).call;
    Ha__GetServiceStatusResponse status = HA__GET_SERVICE_STATUS_RESPONSE__INIT;
    status.state = HA__HASERVICE_STATE__ACTIVE;
    status.has_ready_to_become_active = status.ready_to_become_active = true;
    status.not_ready_reason = (char *)service->reason;
    if (service->throws)
        rpc_throw(call, service->throws, "run %zu", index);
    else if (strcmp(rpc_incoming_method(call)->name, RIG_STATUS) == 0)
        rpc_reply(call, &status);
    else
        rpc_reply_empty(call);
}

static void handle(void *context, rpc_incoming *call, const void *request)
{
    (void)request;
    rig_service *service = context;
    if (!rpc_retry_cache_admit(service->cache, call))
        return;
    const rpc_call_identity *identity = rpc_incoming_identity(call);
    rig_run run = {call, rpc_now_ns(service->host), identity->call_id, identity->retry_count};
    rpc_buffer_append(&service->runs, &service->host->loop->heap, &run, sizeof run);
    if (service->manner == RIG_KEEPS_HANDLER)
        rpc_incoming_keep_handler(call);
    if (service->manner == RIG_HOLDS_REPLY)
        rpc_incoming_hold(call);
    if (service->manner == RIG_REPLIES || service->manner == RIG_HOLDS_REPLY)
        rig_answer(service, rig_run_count(service) - 1);
}

static const rpc_method methods[] = {
    {.name = RIG_READ, .handler = handle, .lock = RPC_LOCK_READ},
    {.name = RIG_STATUS, .handler = handle, .marking = RPC_IDEMPOTENT},
    {.name = RIG_WRITE, .handler = handle, .marking = RPC_AT_MOST_ONCE, .lock = RPC_LOCK_WRITE},
    {.name = RIG_UNSERVED},
};

const rpc_protocol rig_protocol = {
    .name = RPC_HADOOP "ha.HAServiceProtocol",
    .version = 1,
    .service = &ha__haservice_protocol_service__descriptor,
    .methods = methods,
    .method_count = RPC_COUNT(methods),
};

static int64_t service_ns(const void *rig, const rpc_method *method)
{
    (void)method;
    return ((const rpc_rig *)rig)->service_ns;
}

rpc_rig *rig_open(void)
{
    rpc_rig *rig = test_calloc(1, sizeof *rig);
    testbed *bed = &rig->bed;
    testbed_open(bed, TESTBED_SIMULATED);
    rig->server_options = rpc_server_defaults();
    rig->server_options.service_ns = service_ns;
    rig->server_options.service_context = rig;
    for (uint16_t i = 0; i < 2; i++) {
        rig->endpoints[i] = (rpc_endpoint){{0, (uint16_t)(8020 + i)}, "server"};
        sim_network_address(bed->network, &bed->server, &rig->endpoints[i].address, NULL);
    }
    rig->options = rpc_proxy_defaults(&rig_protocol, "al");
    rig->options.servers = rig->endpoints;
    rig->options.server_count = 1;
    rig->client = rpc_client_create(&bed->client);
    return rig;
}

void rig_close(rpc_rig *rig)
{
    for (size_t i = 0; i < rig->proxies.size / sizeof(rpc_proxy *); i++)
        rpc_proxy_destroy(((rpc_proxy **)(void *)rig->proxies.bytes)[i]);
    rpc_client_destroy(rig->client);
    for (rig_service *service = rig->services; service < rig->services + 2; service++) {
        if (service->server)
            rpc_server_destroy(service->server);
        rpc_retry_cache_destroy(service->cache);
    }
    testbed_close(&rig->bed);
    test_free(rig);
}

int rig_set_up(void **state)
{
    *state = rig_open();
    return 0;
}

int rig_tear_down(void **state)
{
    rig_close(*state);
    return 0;
}

rig_service *rig_serve(rpc_rig *rig)
{
    size_t index = rig->services[0].server != NULL;
    rig_service *service = &rig->services[index];
    service->host = &rig->bed.server;
    service->server = rpc_server_create(service->host, &rig->server_options);
    rpc_server_add(service->server, &rig_protocol, service);
    assert_true(rpc_server_listen(service->server, &rig->endpoints[index].address,
                                  &rig->bed.loop->problem));
    return service;
}

void rig_serve_raw(rpc_rig *rig)
{
    rig->bed.address = rig->endpoints[0].address;
    testbed_listen(&rig->bed);
}

rpc_proxy *rig_proxy(rpc_rig *rig)
{
    rig->proxy = rpc_proxy_create(rig->client, &rig->options);
    rpc_buffer_append(&rig->proxies, &rig->bed.heap, &rig->proxy, sizeof rig->proxy);
    return rig->proxy;
}

static void on_done(void *context, const void *response, const rpc_exception *error)
{
    rig_outcome *outcome = context;
    assert_false(outcome->done);
    assert_true(!response != !error);
    outcome->done = true;
    outcome->at_ns = rpc_now_ns(outcome->host);
    outcome->remote = error && error->remote;
    snprintf(outcome->error, sizeof outcome->error, "%s", error ? error->class_name : "");
    const Ha__GetServiceStatusResponse *status = response;
    if (response &&
        ((const ProtobufCMessage *)response)->descriptor ==
            &ha__get_service_status_response__descriptor &&
        status->not_ready_reason)
        snprintf(outcome->reason, sizeof outcome->reason, "%s", status->not_ready_reason);
}

rig_outcome *rig_call(rpc_rig *rig, const char *method)
{
    Ha__Empty empty = HA__EMPTY__INIT;
    Ha__HAStateChangeRequestInfo info = HA__HASTATE_CHANGE_REQUEST_INFO__INIT;
    Ha__TransitionRequest transition = HA__TRANSITION_REQUEST__INIT;
    transition.info = &info;
    rig_outcome *outcome = RPC_NEW(&rig->bed.heap, rig_outcome);
    outcome->host = &rig->bed.client;
    rpc_call(rig->proxy ? rig->proxy : rig_proxy(rig), method,
             strstr(method, "transition") ? (void *)&transition : &empty, on_done, outcome);
    assert_false(outcome->done);
    return outcome;
}

const char *rig_await(rpc_rig *rig, const rig_outcome *outcome)
{
    while (!outcome->done)
        assert_true(rpc_loop_fire_next(rig->bed.loop, 10 * RPC_HOUR));
    return outcome->error;
}

raw_peer *rig_dial(rpc_rig *rig, const char *spelling)
{
    raw_peer *peer = raw_connect(&rig->bed, rig->endpoints[0].address);
    testbed_run(&rig->bed, 0);
    raw_send(peer, spelling);
    testbed_run(&rig->bed, 0);
    return peer;
}

const Ipc__RpcResponseHeader *rig_take_reply(raw_peer *peer)
{
    AWAIT(peer->bed, peer->received.size);
    rpc_bytes input = rpc_buffer_bytes(&peer->received), frame;
    assert_int_equal(rpc_frame_take(&input, SIZE_MAX, &frame), RPC_FRAME_WHOLE);
    const Ipc__RpcResponseHeader *header =
        rpc_frame_take_message(peer->bed->loop, &frame, &ipc__rpc_response_header__descriptor);
    assert_non_null(header);
    assert_int_equal(frame.size > 0, header->status == IPC__STATUS__SUCCESS);
    raw_drop(peer, peer->received.size - input.size);
    return header;
}
