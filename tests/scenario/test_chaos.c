/* What `chaos` draws, and the two things that let a plain scenario say the same: `heal` and `next`.
 */
#include <string.h>

#include "tests/support/running.h"

#define CLUSTER                                                                                    \
    "duration: 2m\nnodes:\n"                                                                       \
    "  nn: {role: namenode, count: 2}\n"                                                           \
    "  dn: {role: datanode, count: 3}\n"                                                           \
    "  app: {role: client, workload: {op: rename, every: 1s, until: 1m}}\n"

enum {
    SEEDS = 200
};

static rpc_heap heap;

static const scenario *load_seed(int seed, const char *text)
{
    const char *override = rpc_format(&heap, "seed=%d", seed);
    scenario_source source = {.path = "s.yaml",
                              .text = text,
                              .overrides = &override,
                              .override_count = 1,
                              .catalog = &hadoop_catalog};
    rpc_problem problem;
    const scenario *plan = scenario_load(&source, &heap, &problem);
    assert_string_equal(plan ? "" : problem.text, "");
    return plan;
}

static unsigned kinds_of(const scenario *plan)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < plan->fault_count; i++)
        kinds |= 1U << plan->faults[i].actions[0];
    return kinds;
}

static void every_kind_is_drawn_in_mixes_that_vary(void **state)
{
    unsigned seen = 0;
    int without_crash = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        unsigned kinds = kinds_of(load_seed(seed, CLUSTER "chaos: {faults: 50}"));
        seen |= kinds;
        without_crash += !(kinds >> FAULT_CRASH & 1);
        rpc_heap_sweep(&heap);
    }
    /* An edit of settings cannot be made up, and observers are chosen by the scenario. */
    assert_int_equal(seen, (1U << FAULT_KIND_COUNT) - 1 - (1U << FAULT_CONFIGURE) -
                               (1U << FAULT_OBSERVER));
    /* An even spread would leave a kind out of one run in twenty. */
    assert_in_range(without_crash, SEEDS / 3, SEEDS * 2 / 3);
}

static void faults_keep_to_their_window_kinds_and_nodes(void **state)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        const scenario *plan = load_seed(
            seed,
            CLUSTER "faults: {at: 1s, do: reset}\n"
                    "chaos: {faults: 5, kinds: [crash, pause], nodes: dn2, from: 10s, until: 20s}");
        assert_int_equal(plan->fault_count, 7);
        assert_string_equal(plan->faults[0].name, "reset");
        for (const fault *drawn = plan->faults + 1; drawn < plan->faults + 6; drawn++) {
            assert_true(drawn->actions[0] == FAULT_CRASH || drawn->actions[0] == FAULT_PAUSE);
            assert_string_equal(drawn->node.text, "dn2");
            assert_true(drawn->optional);
            assert_true(drawn->at_ns >= 10 * RPC_SECOND);
            assert_true(drawn->at_ns + drawn->for_ns <= 20 * RPC_SECOND);
        }
        assert_string_equal(plan->faults[6].name, "heal");
        assert_int_equal(plan->faults[6].at_ns, 20 * RPC_SECOND);
        rpc_heap_sweep(&heap);
    }
}

static void only_methods_in_use_are_watched(void **state)
{
    const char *yaml =
        load_seed(1, CLUSTER "chaos: {faults: 300, kinds: hang, nodes: nn}")->resolved;
    assert_contains(yaml, "method: rename,");
    assert_contains(yaml, "method: sendHeartbeat,");
    assert_null(strstr(yaml, "method: create"));
    assert_null(strstr(yaml, "method: addBlock"));
    rpc_heap_sweep(&heap);
}

static void the_resolved_scenario_is_plain_and_runs_the_same(void **state)
{
    for (int seed = 1; seed <= 5; seed++) {
        const run_result *drawn = try_run(RUN_SIMULATED, "seed: %d\n" CLUSTER "chaos: {}", seed);
        const char *yaml = rpc_copy_text(&heap, drawn->row.resolved);
        const char *digest = rpc_copy_text(&heap, drawn->row.digest);
        assert_null(strstr(yaml, "chaos"));
        assert_rows("SELECT name FROM checks WHERE name LIKE 'fault fired%' AND NOT passed", "");
        assert_rows("SELECT name FROM faults WHERE end_us IS NULL OR start_us > 60e6", "");
        assert_string_equal(try_run(RUN_SIMULATED, "%s", yaml)->row.digest, digest);
    }
    rpc_heap_sweep(&heap);
}

static void heal_ends_faults_and_disarms_triggers_but_spares_later_ones(void **state)
{
    run_sim(CLUSTER "faults:\n"
                    "- {name: down, at: 5s, do: crash, node: dn1}\n"
                    "- {when: {method: rename, nth: 30}, do: crash, optional: true}\n"
                    "- {at: 10s, do: heal}\n"
                    "- {name: later, at: 20s, do: crash, node: nn2}\n");
    assert_rows("SELECT name, start_us, end_us FROM faults ORDER BY start_us",
                "down 5000000 10000000, heal 10000000 10000000, later 20000000 -");
    assert_rows("SELECT state FROM transitions WHERE node = 'nn2' AND at_us > 0", "down");
}

/* Cut off from its journal, the NameNode aborts 20 s into its next write. */
static void heal_restarts_a_node_that_stops_itself(void **state)
{
    static const char *const cases[][2] = {{"", "down"},
                                           {"- {at: 50s, do: heal}", "down, standby"},
                                           {"- {at: 1s, do: heal}", "down, standby"},
                                           {"- {at: 1s, do: heal, for: 5s}", "down"}};
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        run_sim(CLUSTER "faults:\n- {at: 5s, do: partition, between: [nn1, journal], for: 40s}\n%s",
                cases[i][0]);
        assert_rows("SELECT state FROM transitions WHERE node = 'nn1' AND at_us > 0 ORDER BY seq",
                    cases[i][1]);
    }
}

static void next_counts_calls_from_the_faults_time(void **state)
{
    run_sim(CLUSTER "faults:\n- {at: 9500ms, when: {method: rename, next: 2}, node: nn1, do: throw,"
                    " exception: java.io.IOException}\n");
    assert_rows("SELECT start_us / 1000000 FROM ops WHERE outcome = 'failed'", "10, 11");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_drawn_in_mixes_that_vary),
        cmocka_unit_test(faults_keep_to_their_window_kinds_and_nodes),
        cmocka_unit_test(only_methods_in_use_are_watched),
        cmocka_unit_test(the_resolved_scenario_is_plain_and_runs_the_same),
        cmocka_unit_test(heal_ends_faults_and_disarms_triggers_but_spares_later_ones),
        cmocka_unit_test(heal_restarts_a_node_that_stops_itself),
        cmocka_unit_test(next_counts_calls_from_the_faults_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
