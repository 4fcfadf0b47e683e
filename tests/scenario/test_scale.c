/* What the indexes that keep large scenarios quick must still find, and a clock that stands still.
 */
#include "nodes/hadoop.h"
#include "sim/network.h"
#include "tests/public/rpcsim_test.h"
#include "tests/support/running.h"

static void users_are_found_in_whatever_order_they_are_listed(void **state)
{
    (void)state;
    run_sim("duration: 2s\n"
            "users: {zed: [staff], yan: [guests], mia: [staff], amy: [staff]}\n"
            "files: [{path: /team/, group: staff, mode: 770}]\n"
            "nodes:\n"
            "  nn: {role: namenode}\n"
            "  z: {role: client, user: zed, workload: &work {op: mkdirs, path: /team/x, at: 1s}}\n"
            "  y: {role: client, user: yan, workload: *work}\n"
            "  a: {role: client, user: amy, workload: *work}\n"
            "expect: [z.ops.ok == 1, y.ops.failed == 1, A.ops.mkdirs.ok == 1]");
}

static void a_later_fault_counts_calls_from_when_it_is_added(void **state)
{
    test_cluster *cluster = test_cluster_start(
        state, NULL,
        "nodes: {nn: {role: namenode}, app: {role: client, workload: {op: rename, every: 1s}}}");
    static const char second[] = "when: {method: rename, nth: 2}, do: throw, exception: a.Trouble";
    test_cluster_fault(cluster, second);
    test_cluster_step(cluster, 4500 * RPC_MS);
    test_cluster_fault(cluster, second);
    test_cluster_step(cluster, RPC_SECOND);
    assert_metric(cluster, "ops.failed == 1");
    test_cluster_step(cluster, RPC_SECOND);
    assert_metric(cluster, "ops.failed == 2");
}

static void the_masters_first_ports_ascend_over_tcp(void **state)
{
    (void)state;
    rpc_heap heap = {0};
    rpc_problem problem;
    scenario_source source = {
        .path = "test.yaml",
        .catalog = &hadoop_catalog,
        .text = "duration: 1s\nnodes: {rm: {role: resourcemanager, count: 12, failover: manual}}"};
    const scenario *plan = scenario_load(&source, &heap, &problem);
    assert_non_null(plan);
    store *results = store_open_stage(&problem);
    run_options options = {.transport = RUN_OVER_TCP};
    run *running = run_begin(plan, &options, results, &heap, &problem);
    assert_non_null(running);
    const node *masters = run_cluster(running)->nodes.nodes;
    for (size_t i = 1; i < 12; i++)
        assert_true(masters[i - 1].addresses[0].port < masters[i].addresses[0].port);
    assert_true(run_end(running, &(run_result){0}, &problem));
    store_close(results);
    rpc_heap_sweep(&heap);
}

typedef struct ticker {
    rpc_loop *loop;
    int64_t ticks, ticks_per_ns;
} ticker;

static void tick(void *context)
{
    ticker *self = context;
    rpc_loop_at(self->loop, ++self->ticks / self->ticks_per_ns, tick, self);
}

static bool stalls_within_3_ns(int64_t ticks_per_ns)
{
    rpc_heap heap = {0};
    ticker clock = {rpc_loop_create(&heap, 1), 0, ticks_per_ns};
    sim_network *network = sim_network_simulated(clock.loop, 0);
    tick(&clock);
    sim_network_run(network, 2);
    bool stood_still = network->stood_still;
    sim_network_destroy(network);
    rpc_loop_destroy(clock.loop);
    return stood_still;
}

static void only_a_clock_that_stands_still_is_stopped(void **state)
{
    (void)state;
    assert_true(stalls_within_3_ns(INT64_MAX));
    assert_false(stalls_within_3_ns(700000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_are_found_in_whatever_order_they_are_listed),
        CLUSTER_TEST(a_later_fault_counts_calls_from_when_it_is_added),
        cmocka_unit_test(the_masters_first_ports_ascend_over_tcp),
        cmocka_unit_test(only_a_clock_that_stands_still_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
