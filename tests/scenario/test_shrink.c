/* Shrinking keeps the failure, and does not trade it for a cheaper one of the same name. */
#include <stdlib.h>
#include <string.h>

#include "nodes/node.h"
#include "scenarios/engine/shrink/shrink.h"
#include "tests/support/running.h"

#define CLUSTER                                                                                    \
    "duration: 1m\nnodes:\n"                                                                       \
    "  nn: {role: namenode}\n"                                                                     \
    "  dn: {role: datanode, count: 4}\n"

static rpc_heap heap;

static int sweep_heap(void **state)
{
    rpc_heap_sweep(&heap);
    return 0;
}

static shrink_result shrink_with(shrink_options options, const char *text)
{
    scenario_source source = {.path = "s.yaml",
                              .text = text,
                              .catalog = options.catalog ? options.catalog : &hadoop_catalog};
    rpc_problem problem;
    const scenario *plan = scenario_load(&source, &heap, &problem);
    shrink_result result = {0};
    if (!plan || !shrink_scenario(plan, &options, &heap, &result, &problem))
        fail_msg("%s", problem.text);
    return result;
}

/* The small scenario is left as the latest run. */
static shrink_result shrink(const char *text)
{
    shrink_result result = shrink_with((shrink_options){.catalog = &hadoop_catalog}, text);
    assert_non_null(result.text);
    const run_failure *failure = try_run(RUN_SIMULATED, "%s", result.text)->failures;
    assert_non_null(failure);
    assert_string_equal(failure->name, result.check);
    assert_string_equal(failure->measured, result.measured);
    return result;
}

static void all_that_the_failure_does_not_need_goes(void **state)
{
    shrink_result result =
        shrink(CLUSTER "  rm: {role: resourcemanager}\n"
                       "  app:\n    role: client\n    count: 3\n    threads: 2\n    workload:\n"
                       "    - {steps: [mkdirs, rename], every: 5s}\n"
                       "    - {op: submitApplication, every: 20s}\n"
                       "faults:\n- {at: 31s, when: {method: [mkdirs, rename], next: 5}, node: nn,\n"
                       "   do: [slow, throw], factor: 2, exception: java.io.IOException}\n"
                       "chaos: {faults: 5, kinds: [skew, slow], nodes: dn}\n"
                       "expect: [workers.dn.live == 4, ops.failed == 0]");
    assert_string_equal(result.text,
                        "# Fails ops.failed == 0: 1\n"
                        "name: s-shrunk\nduration: 6s\nnodes:\n"
                        "  nn: {role: namenode}\n"
                        "  app:\n    role: client\n    count: 1\n    threads: 1\n    workload:\n"
                        "    - {steps: [mkdirs], every: 5s}\n"
                        "faults:\n- {at: 1s, when: {method: [mkdirs], next: 1}, node: nn, "
                        "do: [throw], exception: java.io.IOException}\n"
                        "expect: [ops.failed == 0]\n");
    assert_int_equal(result.before.faults, 6);
}

/* An op would also be pending if the run ended during the pause. */
static void a_check_of_the_end_keeps_the_calm_before_it(void **state)
{
    shrink_result result =
        shrink(CLUSTER "  app: {role: client, workload: {op: mkdirs, every: 2s, until: 20s}}\n"
                       "faults:\n- {at: 5s, do: pause, node: nn, for: 4s}\n"
                       "- {at: 15s, do: hang, node: nn, when: {method: mkdirs, next: 1}}\n"
                       "- {at: 20s, do: heal}\n"
                       "expect: ops.pending == 0");
    assert_int_equal(result.after.faults, 1);
    assert_rows("SELECT action FROM faults ORDER BY start_us", "hang, heal");
    assert_rows("SELECT duration_us - start_us FROM runs, faults WHERE action = 'heal'",
                "40000000");
}

/* Fewer clients, or less time, would also give too few ops. */
static void a_shortfall_must_come_from_the_faults(void **state)
{
    shrink_result result = shrink(
        CLUSTER "  app: {role: client, count: 2, workload: {op: mkdirs, every: 2s, until: 20s}}\n"
                "faults:\n- {at: 5s, do: skew, node: dn4, by: 1s}\n"
                "- {at: 9s, do: crash, node: app2, for: 4s}\n"
                "expect: ops.ok == 20");
    assert_int_equal(result.after.faults, 1);
    assert_contains(result.text, "do: crash");
    const char *calm = "faults=null";
    scenario_source source = {
        .path = "s.yaml", .text = result.text, .overrides = &calm, .override_count = 1};
    assert_passed(try_run_source(RUN_SIMULATED, source));
}

/* In a smaller cluster, one crash would leave no DataNode. */
static void a_smaller_cluster_must_need_the_same_faults(void **state)
{
    shrink_result result =
        shrink("duration: 1m\nnodes:\n  nn: {role: namenode}\n  dn: {role: datanode, count: 2}\n"
               "  app: {role: client, workload: {op: write, size: 1kB, at: 10s}}\n"
               "faults: [{at: 5s, do: crash, node: dn1}, {at: 6s, do: crash, node: dn2}]\n"
               "expect: ops.failed == 0");
    assert_int_equal(result.after.faults, 2);
    assert_contains(result.text, "count: 2");
}

static void values_may_be_quoted_with_spaces(void **state)
{
    shrink_result result =
        shrink_with((shrink_options){0},
                    "duration: ' 1m'\nnodes:\n  nn: {role: namenode}\n"
                    "  app: {role: client, count: ' 3', workload: {op: mkdirs, at: ' 1s'}}\n"
                    "expect: ops.ok == 0");
    assert_int_equal(result.after.callers, 1);
}

static void a_run_that_passes_gives_nothing(void **state)
{
    shrink_result result = shrink_with((shrink_options){.catalog = &hadoop_catalog}, CLUSTER);
    assert_null(result.text);
    assert_int_equal(result.runs, 1);
}

/* It spins in a group of one, and crashes when it is started again. */
static void *start_fragile(node *me)
{
    for (volatile bool is_alone = me->group->count == 1; is_alone;)
        continue;
    if (me->boots > 1)
        abort();
    return me;
}

static void stop_fragile(void *state)
{
}

static const node_role fragile_role = {
    .name = "fragile", .start = start_fragile, .stop = stop_fragile};
static const node_catalog fragile_catalog = {.roles =
                                                 (const node_role *const[]){&fragile_role, NULL},
                                             .ops = (const workload_op *const[]){NULL},
                                             .marks = (const char *const[]){NULL}};

static void a_crash_is_shrunk_and_a_spin_is_not_taken_for_it(void **state)
{
    shrink_result result =
        shrink_with((shrink_options){.catalog = &fragile_catalog, .patience_ns = 100 * RPC_MS},
                    "duration: 1m\nnodes: {f: {role: fragile, count: 9}}\n"
                    "chaos: {kinds: crash}");
    assert_string_equal(result.check, "process survives");
    assert_int_equal(result.after.faults, 1);
    assert_int_equal(result.after.nodes, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_that_the_failure_does_not_need_goes),
        cmocka_unit_test(a_check_of_the_end_keeps_the_calm_before_it),
        cmocka_unit_test(a_shortfall_must_come_from_the_faults),
        cmocka_unit_test(a_smaller_cluster_must_need_the_same_faults),
        cmocka_unit_test(values_may_be_quoted_with_spaces),
        cmocka_unit_test(a_run_that_passes_gives_nothing),
        cmocka_unit_test(a_crash_is_shrunk_and_a_spin_is_not_taken_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, sweep_heap);
}
