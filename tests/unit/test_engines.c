/* Every RPC kind on one port, ProtocolInfo, caller contexts and port ranges, on both transports. */

#include "rpc/engine.h"
#include "rpc/java_names.h"
#include "rpc/protocol_info.h"
#include "tests/support/rpc_rig.h"
#include "tests/support/sampler.h"

typedef struct bench {
    testbed bed;
    rpc_server *server;
    rpc_endpoint endpoint;
    rpc_client *client;
    rpc_proxy *proxy;
    const rpc_protocol *protocol;
    const sample *expected;
    const char *asked;
    const char *outcome;
} bench;

static rpc_server *new_server(bench *self)
{
    rpc_server_options options = rpc_server_defaults();
    return rpc_server_create(&self->bed.server, &options);
}

static void use(bench *self, const rpc_protocol *protocol)
{
    rpc_proxy_destroy(self->proxy);
    rpc_proxy_options options = rpc_proxy_defaults(protocol, "al");
    options.servers = &self->endpoint;
    options.server_count = 1;
    self->protocol = protocol;
    self->proxy = rpc_proxy_create(self->client, &options);
}

static int set_up(void **state)
{
    bench *self = test_calloc(1, sizeof *self);
    testbed_open(&self->bed, *state ? TESTBED_TCP : TESTBED_SIMULATED);
    self->server = new_server(self);
    rpc_server_add(self->server, &sampler.protocol, &self->bed.server);
    rpc_server_add(self->server, &measurer.protocol, NULL);
    rpc_server_add(self->server, &rig_protocol, NULL);
    self->endpoint.name = "server";
    assert_true(rpc_server_listen(self->server, &self->endpoint.address, &self->bed.loop->problem));
    self->client = rpc_client_create(&self->bed.client);
    use(self, &sampler.protocol);
    *state = self;
    return 0;
}

static int tear_down(void **state)
{
    bench *self = *state;
    rpc_proxy_destroy(self->proxy);
    rpc_client_destroy(self->client);
    rpc_server_destroy(self->server);
    testbed_close(&self->bed);
    test_free(self);
    return 0;
}

static const char *describe(bench *self, const void *response)
{
    rpc_heap *heap = &self->bed.heap;
    if (self->asked)
        return rpc_signature_has(self->bed.loop, response, self->protocol, self->asked) ? "yes"
                                                                                        : "no";
    if (self->protocol == &rpc_protocol_info) {
        const Ipc__GetProtocolVersionsResponse *kinds = response;
        const char *text = "";
        for (size_t i = 0; i < kinds->n_protocol_versions; i++) {
            const Ipc__ProtocolVersion *kind = kinds->protocol_versions[i];
            text = rpc_format(heap, "%s%s", text, kind->rpc_kind);
            for (size_t j = 0; j < kind->n_versions; j++)
                text = rpc_format(heap, "%s %d", text, (int)kind->versions[j]);
        }
        return text;
    }
    const rpc_value *value = response;
    if (self->expected)
        return sample_equals(self->expected, value) ? "equal" : "differs";
    if (value->is_null || value->text)
        return rpc_copy_text(heap, value->text ? value->text : "null");
    return rpc_format(heap, "%lld/%zu", (long long)value->integer, value->count);
}

static void on_done(void *context, const void *response, const rpc_exception *error)
{
    bench *self = context;
    self->outcome = error ? rpc_format(&self->bed.heap, "%s: %s", error->class_name, error->message)
                          : describe(self, response);
}

static const char *call(bench *self, const char *method, const void *request)
{
    self->outcome = NULL;
    rpc_call(self->proxy, method, request, on_done, self);
    assert_null(self->outcome);
    AWAIT(&self->bed, self->outcome);
    return self->outcome;
}

static const char *supports(bench *self, const char *method)
{
    self->asked = method;
    call(self, RPC_GET_SIGNATURE, rpc_signature_request(self->bed.loop, self->protocol));
    self->asked = NULL;
    return self->outcome;
}

static void every_sample_travels_both_ways(void **state)
{
    bench *self = *state;
    for (self->expected = samples; self->expected < samples + sample_count; self->expected++)
        assert_string_equal(call(self, self->expected->method, &self->expected->value), "equal");
}

static void kinds_share_a_port(void **state)
{
    bench *self = *state;
    assert_string_equal(call(self, "add", (rpc_value[]){{.integer = -1}, {.integer = 43}}), "42/0");
    assert_string_equal(call(self, "ping", NULL), "null");
    assert_string_equal(call(self, "fail", &(rpc_value){.text = "why"}),
                        "java.io.FileNotFoundException: why");
    use(self, &measurer.protocol);
    assert_string_equal(call(self, "call", &(rpc_value){.text = "four"}), "4/0");
}

static void what_is_not_served_is_refused(void **state)
{
    bench *self = *state;
    assert_contains(call(self, "absent", NULL), "java.lang.NoSuchMethodException");
    rpc_writable_protocol *others = rpc_alloc(&self->bed.heap, 2 * sizeof *others);
    others[0] = others[1] = sampler;
    others[0].protocol.version = 8;
    others[1].protocol.name = "stranger";
    use(self, &others[0].protocol);
    assert_contains(call(self, "ping", NULL), "version mismatch. (client = 8, server = 7)");
    assert_string_equal(supports(self, "ping"), "no");
    use(self, &others[1].protocol);
    assert_contains(call(self, "ping", NULL), "RpcServerException: Unknown protocol: stranger");
}

static void a_value_that_cannot_be_written_fails_only_its_call(void **state)
{
    bench *self = *state;
    char *text = memset(rpc_alloc(&self->bed.heap, 70001), 'x', 70000);
    assert_contains(call(self, "fail", &(rpc_value){.text = text}), "request cannot be written");
    rpc_proxy_set_caller_context(self->proxy, &(rpc_caller_context){.text = text});
    assert_contains(call(self, "caller", NULL), "response cannot be written");
    assert_string_equal(call(self, "ping", NULL), "null");
}

static void unreadable_parameters_end_the_connection(void **state)
{
    static const char *const calls[] = {
        "00 10 00 18 02 22 (" WIRE_ID ")) 05 'ab'",
        "01 10 00 18 02 22 (" WIRE_ID ")) 0000000000000002 00 ('x')",
        "01 10 00 18 02 22 (" WIRE_ID
        ")) 0000000000000002 00 ('rpcsim.interop.EnginesTest$Sampler') 00 ('same') "
        "0000000000000007 00000000 00000001 00 ('int') 00",
    };
    bench *self = *state;
    for (size_t i = 0; i < RPC_COUNT(calls); i++) {
        raw_peer *peer = raw_connect(&self->bed, self->endpoint.address);
        AWAIT(&self->bed, peer->connected);
        raw_send(peer, rpc_format(&self->bed.heap, WIRE_HELLO "[(08 %s]", calls[i]));
        AWAIT(&self->bed, peer->end);
        assert_int_equal(rig_take_reply(peer)->error_code,
                         IPC__ERROR_CODE__FATAL_DESERIALIZING_REQUEST);
    }
    assert_string_equal(call(self, "ping", NULL), "null");
}

/* Hadoop 1 sends version 4, its kind of authentication, and the length of a header. */
static void hadoop_1_gets_the_version_error(void **state)
{
    bench *self = *state;
    raw_peer *peer = raw_connect(&self->bed, self->endpoint.address);
    AWAIT(&self->bed, peer->connected);
    raw_send(peer, "'hrpc' 04 50 [('a.Protocol') 00]");
    raw_expect(peer, "ffffffff ffffffff ['" RPC_HADOOP "ipc.RPC$VersionMismatch'] "
                     "['Server IPC version 9 cannot communicate with client version 4']");
    AWAIT(&self->bed, peer->end);
}

static void a_server_tells_its_versions_and_methods(void **state)
{
    bench *self = *state;
    assert_string_equal(supports(self, "add"), "yes");
    assert_string_equal(supports(self, "absent"), "no");
    rpc_value question[3] = {{.text = sampler.protocol.name}};
    assert_string_equal(call(self, "getProtocolVersion", question), "7/0");
    assert_string_equal(call(self, "getProtocolSignature", question), "7/32");
    use(self, &rig_protocol);
    assert_string_equal(supports(self, RIG_READ), "yes");
    assert_string_equal(supports(self, RIG_UNSERVED), "no");

    rpc_protocol *newer = rpc_copy(&self->bed.heap, &rig_protocol, sizeof rig_protocol);
    newer->version = 3;
    rpc_server_add(self->server, newer, NULL);
    use(self, &rpc_protocol_info);
    Ipc__GetProtocolVersionsRequest request = IPC__GET_PROTOCOL_VERSIONS_REQUEST__INIT;
    request.protocol = RPC_HADOOP "ha.protocolPB.HAServiceProtocolPB";
    assert_string_equal(call(self, "getProtocolVersions", &request), "RPC_PROTOCOL_BUFFER 3 1");
    request.protocol = "org.example.OwnPB";
    assert_string_equal(call(self, "getProtocolVersions", &request), "");
    static const rpc_java_names own = {.interface = "org.example.OwnPB",
                                       .prefix = "org.example.Own$"};
    rpc_name_in_java(self->bed.loop, newer, &own);
    assert_string_equal(call(self, "getProtocolVersions", &request), "RPC_PROTOCOL_BUFFER 3");
}

static void handlers_read_the_caller_context(void **state)
{
    bench *self = *state;
    assert_string_equal(call(self, "caller", NULL), "null");
    rpc_caller_context caller = {"job\t\xc3\xa9", {(const uint8_t *)"s\0g", 3}};
    rpc_proxy_set_caller_context(self->proxy, &caller);
    assert_string_equal(call(self, "caller", NULL), "job\\t\xc3\xa9:s\\u0000g");
    assert_string_equal(rpc_caller_context_show(&self->bed.loop->arena, &caller, 6, 2), "job\\t");
    caller.text = "";
    assert_string_equal(call(self, "caller", NULL), "null");
}

static void a_port_range_skips_what_is_taken(void **state)
{
    bench *self = *state;
    rpc_server *server = new_server(self), *placeholder = new_server(self);
    rpc_problem problem;
    rpc_address spare = {0}, address = {0};
    assert_true(rpc_server_listen(placeholder, &spare, &problem));
    int taken = self->endpoint.address.port;
    const char *ranges = rpc_format(&self->bed.heap, " %d - %d,%d, ", taken, taken, spare.port);
    assert_false(rpc_server_listen_within(server, &address, ranges, &problem));
    assert_int_equal(problem.status, RPC_EXIT_MACHINE);
    const char *const malformed[] = {"x", "9-8", "0", "65536", "5-", "1-2-3", "70 80", "-5"};
    for (size_t i = 0; i < RPC_COUNT(malformed); i++) {
        assert_false(rpc_server_listen_within(server, &address, malformed[i], &problem));
        assert_contains(problem.text, "is not a list of port ranges");
    }
    rpc_server_destroy(placeholder);
    testbed_run(&self->bed, RPC_MS);
    assert_true(rpc_server_listen_within(server, &address, ranges, &problem));
    assert_int_equal(address.port, spare.port);
    rpc_server_destroy(server);
}

#define ON_BOTH(test)                                                                              \
    cmocka_unit_test_setup_teardown(test, set_up, tear_down),                                      \
        ((struct CMUnitTest){#test " over tcp", test, set_up, tear_down, "tcp"})

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(every_sample_travels_both_ways),
        ON_BOTH(kinds_share_a_port),
        ON_BOTH(what_is_not_served_is_refused),
        ON_BOTH(a_value_that_cannot_be_written_fails_only_its_call),
        ON_BOTH(unreadable_parameters_end_the_connection),
        ON_BOTH(hadoop_1_gets_the_version_error),
        ON_BOTH(a_server_tells_its_versions_and_methods),
        ON_BOTH(handlers_read_the_caller_context),
        ON_BOTH(a_port_range_skips_what_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
