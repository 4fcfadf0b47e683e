#include "tests/support/stepping.h"

#include "rpc/message.h"
#include "scenarios/engine/run.h"

static struct {
    rpc_heap heap;
    rpc_arena responses;
    store *results;
    run *run;
} stepped;

void stepping_start(const char *yaml)
{
    rpc_heap *heap = &stepped.heap;
    rpc_problem problem;
    scenario_source source = {
        .path = "inline.yaml",
        .text = rpc_format(heap, "duration: 1h\nnetwork: {latency: 10us}\n%s", yaml),
        .catalog = &hadoop_catalog};
    const scenario *plan = scenario_load(&source, heap, &problem);
    stepped.results = plan ? store_open(scratch_path("stepped.db"), STORE_APPEND, &problem) : NULL;
    if (!stepped.results) {
        fail_msg("%s", problem.text);
        return;
    }
    static const run_options options = {.transport = RUN_SIMULATED};
    stepped.run = run_begin(plan, &options, stepped.results, heap, &problem);
    assert_non_null(stepped.run);
    run_start_script(stepped.run);
    stepping_wait(RPC_MS);
}

int stepping_stop(void **state)
{
    (void)state;
    run_result result;
    rpc_problem problem;
    assert_true(run_end(stepped.run, &result, &problem));
    for (const run_failure *failure = result.failures; failure; failure = failure->next)
        print_error("%s: %s\n", failure->name, failure->measured);
    store_close(stepped.results);
    rpc_arena_reset(&stepped.responses);
    rpc_heap_sweep(&stepped.heap);
    return !result.row.passed;
}

node *stepping_node(const char *name)
{
    const node_cluster *cluster = &run_cluster(stepped.run)->nodes;
    uint32_t i = 0;
    while (strcmp(cluster->nodes[i].host.name, name) != 0)
        assert_true(++i < cluster->layout->node_count);
    return &cluster->nodes[i];
}

void stepping_wait(int64_t span_ns)
{
    run_until(stepped.run, run_cluster(stepped.run)->network->loop->now_ns + span_ns);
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
    rpc_proxy *proxy = node_proxy_to(client, node_proxy_options(from, protocol),
                                     stepping_node(server), port_index);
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
