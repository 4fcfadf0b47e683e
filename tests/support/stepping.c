#include "tests/support/stepping.h"

#include "nodes/security/login.h"
#include "rpc/message.h"
#include "tests/public/rpcsim_test.h"

static struct {
    rpc_heap heap;
    rpc_arena responses;
    void *cluster;
    rpc_credentials credentials;
} stepped;

void stepping_start(const char *yaml)
{
    test_cluster_start(
        &stepped.cluster, NULL,
        rpc_format(&stepped.heap, "duration: 1h\nnetwork: {latency: 10us}\n%s", yaml));
    stepping_wait(RPC_MS);
}

int stepping_stop(void **state)
{
    (void)state;
    int failed = test_cluster_teardown(&stepped.cluster);
    stepping_show_token((rpc_token){0});
    rpc_arena_reset(&stepped.responses);
    rpc_heap_sweep(&stepped.heap);
    return failed;
}

node *stepping_node(const char *name)
{
    return test_cluster_node(stepped.cluster, name);
}

void stepping_wait(int64_t span_ns)
{
    test_cluster_step(stepped.cluster, span_ns);
}

void stepping_show_token(rpc_token token)
{
    stepped.credentials = (rpc_credentials){.token = token};
}

typedef struct outcome {
    const void *response;
    const char *class_name, *message;
} outcome;

static void keep_outcome(void *context, const void *response, const rpc_exception *error)
{
    outcome *kept = context;
    if (error) {
        kept->class_name = rpc_copy_text(&stepped.heap, rpc_short_class_name(error->class_name));
        kept->message = rpc_copy_text(&stepped.heap, error->message);
        return;
    }
    rpc_buffer encoded = {0};
    rpc_message_append(&encoded, &stepped.heap, response);
    kept->response =
        rpc_message_decode(&stepped.responses, ((const ProtobufCMessage *)response)->descriptor,
                           rpc_buffer_bytes(&encoded));
}

static outcome call(const char *server, size_t port_index, const rpc_protocol *protocol,
                    const char *method, const void *request)
{
    node *from = stepping_node("client1");
    rpc_client *client = rpc_client_create(&from->host);
    rpc_proxy_options options = node_proxy_options(from, protocol);
    stepped.credentials.protections = login_protections(from);
    if (stepped.credentials.token.identifier.size)
        options.connection.credentials = &stepped.credentials;
    rpc_proxy *proxy = node_proxy_to(client, options, stepping_node(server), port_index);
    outcome kept = {0};
    rpc_call(proxy, method, request, keep_outcome, &kept);
    while (!kept.response && !kept.class_name)
        stepping_wait(10 * RPC_US);
    rpc_proxy_destroy(proxy);
    rpc_client_destroy(client);
    return kept;
}

const void *stepping_call(const char *server, size_t port_index, const rpc_protocol *protocol,
                          const char *method, const void *request)
{
    outcome got = call(server, port_index, protocol, method, request);
    if (!got.response)
        fail_msg("%s threw %s: %s", method, got.class_name, got.message);
    return got.response;
}

const char *stepping_refusal(const char *server, size_t port_index, const rpc_protocol *protocol,
                             const char *method, const void *request)
{
    outcome got = call(server, port_index, protocol, method, request);
    if (got.response)
        fail_msg("%s did not throw", method);
    return got.class_name;
}
