/* A program's own role may serve a Writable protocol, and faults and results treat it as any other.
 */
#include "tests/public/rpcsim_test.h"
#include "tests/support/sampler.h"

static void *start_adder(node *me)
{
    rpc_server *server = node_create_server(me, 0, 1);
    rpc_server_add(server, &sampler.protocol, &me->host);
    node_listen(me, server, 0);
    return server;
}

static void stop_adder(void *server)
{
    rpc_server_destroy(server);
}

static const node_role adder_role = {
    .name = "adder",
    .ports = {7000},
    .protocols = (const rpc_protocol *const[]){&sampler.protocol, NULL},
    .start = start_adder,
    .stop = stop_adder,
};

static void *create_proxy(caller *first)
{
    return node_proxy_to(caller_client(first), node_proxy_options(first->self, &sampler.protocol),
                         node_find(first->self, &adder_role), 0);
}

static void start_add(caller *self, const workload_step *step)
{
    static const client_state proxy = {create_proxy, caller_destroy_proxy};
    rpc_call_for(self->op, caller_state(self, &proxy), "add",
                 (rpc_value[]){{.integer = 1}, {.integer = 2}}, caller_on_reply, self);
}

static const workload_op add_op = {.name = "add", .server = &adder_role, .start = start_add};

static const node_catalog additions = {.roles = (const node_role *const[]){&adder_role, NULL},
                                       .ops = (const workload_op *const[]){&add_op, NULL}};

static void faults_and_service_times_name_its_methods(void **state)
{
    test_cluster *cluster =
        test_cluster_start(state, &additions,
                           "nodes:\n  a: {role: adder, service_time: {add: 50ms}}\n"
                           "  app: {role: client, workload: {op: add, every: 1s}}\n"
                           "faults: [{when: {method: add, nth: 2}, node: a, do: drop-reply}]");
    test_cluster_step(cluster, 2500 * RPC_MS);
    assert_metric(cluster, "ops.add.ok == 2");
    assert_metric(cluster, "ops.add.failed == 1");
    assert_metric(cluster, "ops.add.p50 >= 50ms");
}

int main(void)
{
    const struct CMUnitTest tests[] = {CLUSTER_TEST(faults_and_service_times_name_its_methods)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
