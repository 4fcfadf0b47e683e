/* Variants, --set, and the resolved text. */
#include "tests/unit/test_load.h"

#include "rpc/random.h"

static const char *const shared_parts =
    "name: 'null'\n"
    "duration: 1m\n"
    "conf: {ipc.ping.interval: 1}\n"
    "nodes:\n"
    "  nn: {role: namenode, count: 2, service_time: 1ms}\n"
    "  a: &client\n"
    "    role: client\n"
    "    user: \"o'brien: #1 \xc3\xa9\"\n"
    "    conf: {ipc.ping.interval: 2}\n"
    "    workload: [{op: mkdirs, every: 1s}]\n"
    "  b: *client\n"
    "  conf: {<<: *client, count: 3}\n"
    "faults:\n"
    "- {at: 1s, do: crash, node: nn1}\n"
    "- {name: gc.long, at: 2s, do: pause, node: nn2, for: 3s}\n"
    "expect: [ops.max > 9s, {sql: \"select\\n1\", is: '!= 0'}]\n"
    "variants:\n"
    "  cured: {set: {duration: 2m, ipc.ping.interval: 5}, expect: [ops.max < 1s]}\n"
    "  calm: {set: {faults.1: null}}\n";

static int64_t ping_ms(const scenario *loaded, const char *group)
{
    return conf_get(group_named(loaded, group)->conf, CONF_IPC_PING_INTERVAL) / RPC_MS;
}

static void variants_follow_the_base_and_leave_it_alone(void **state)
{
    (void)state;
    const scenario *base = load(shared_parts, NULL);
    const scenario *cured = base->next_variant;
    const scenario *calm = cured->next_variant;
    assert_null(calm->next_variant);
    assert_string_equal(cured->name, "null/cured");
    assert_int_equal(base->duration_ns, RPC_MINUTE);
    assert_int_equal(cured->duration_ns, 2 * RPC_MINUTE);
    assert_int_equal(calm->duration_ns, RPC_MINUTE);
    assert_int_equal(cured->expectation_count, 1);
    assert_string_equal(cured->expectations->text, "ops.max < 1s");
    assert_int_equal(calm->expectation_count, 2);
    assert_int_equal(calm->fault_count, 1);
    assert_string_equal(calm->faults->name, "gc.long");
}

static void the_command_line_wins_over_variants(void **state)
{
    (void)state;
    const scenario *cured =
        load(shared_parts, OVERRIDES("duration = 5s", "ipc.ping.interval=7"))->next_variant;
    assert_int_equal(cured->duration_ns, 5 * RPC_SECOND);
    assert_int_equal(ping_ms(cured, "a"), 7);
    assert_null(load(shared_parts, OVERRIDES("variants=null"))->next_variant);
}

static void only_a_bare_hadoop_key_wins_over_groups(void **state)
{
    (void)state;
    const scenario *loaded = load(shared_parts, OVERRIDES("conf.ipc.ping.interval=8"));
    assert_int_equal(ping_ms(loaded, "nn"), 8);
    assert_int_equal(ping_ms(loaded, "a"), 2);
    loaded = load(shared_parts, OVERRIDES("IPC.ping.interval=8"));
    assert_int_equal(ping_ms(loaded, "nn"), 8);
    assert_int_equal(ping_ms(loaded, "conf"), 8);
    assert_int_equal(ping_ms(load(shared_parts, OVERRIDES("ipc.ping.interval=null")), "a"), 60000);
    loaded = load(shared_parts, OVERRIDES("net.topology.impl=x"));
    assert_contains(loaded->ignored_keys[0], "--set net.topology.impl=x: `net.topology.impl`");
}

static void a_change_through_an_alias_stays_in_one_place(void **state)
{
    (void)state;
    const scenario *loaded =
        load(shared_parts, OVERRIDES("nodes.b.workload.1.every=7s",
                                     "nodes.a.conf.ipc.ping.interval=9", "nodes.conf.count=4"));
    assert_int_equal(group_named(loaded, "a")->workload->interval_ns, RPC_SECOND);
    assert_int_equal(group_named(loaded, "b")->workload->interval_ns, 7 * RPC_SECOND);
    assert_int_equal(group_named(loaded, "conf")->count, 4);
    assert_int_equal(ping_ms(loaded, "a"), 9);
    assert_int_equal(ping_ms(loaded, "b"), 2);
}

static void paths_add_change_and_remove(void **state)
{
    (void)state;
    const scenario *loaded =
        load(shared_parts, OVERRIDES("network.latency=1ms", "faults.GC.long.for=null",
                                     "faults.1.node=[nn1, a]", "faults.1.when.nth=null",
                                     "faults.3={at: 9s, do: reset}", "nodes.dn={role: datanode}",
                                     "variants=null", "nodes.nn.service_time.rename=5ms"));
    assert_int_equal(loaded->latency_ns, RPC_MS);
    assert_int_equal(loaded->jitter_ns, -1);
    assert_int_equal(loaded->faults[0].node.range_count, 2);
    assert_false(loaded->faults[0].on_calls);
    assert_int_equal(loaded->faults[1].for_ns, RPC_NEVER);
    assert_int_equal(loaded->faults[2].actions[0], FAULT_RESET);
    assert_string_equal(group_named(loaded, "dn")->role->name, "datanode");
    const node_group *nn = group_named(loaded, "nn");
    assert_true(nn->service_time_count > 2);
    for (size_t i = 0; i < nn->service_time_count; i++) {
        bool is_rename = strcmp(nn->service_times[i].method->name, "rename") == 0;
        assert_int_equal(nn->service_times[i].service_ns, is_rename ? 5 * RPC_MS : RPC_MS);
    }
}

static void every_list_has_positions(void **state)
{
    (void)state;
    const scenario *loaded =
        load(CLUSTER "  rm: {role: resourcemanager, count: 2, port: [9001, 9002]}\n"
                     "chaos: {faults: 1, kinds: [crash], nodes: [dn1]}",
             OVERRIDES("nodes.rm.port.2=9003", "chaos.kinds.1=pause", "chaos.nodes.1=dn7"));
    assert_int_equal(group_named(loaded, "rm")->fixed_addresses[1].of[0].port, 9003);
    assert_string_equal(loaded->faults->name, "pause dn7");
}

static void the_resolved_text_holds_no_secret_of_a_fault(void **state)
{
    (void)state;
    static const char *const around[][2] = {{"", ""}, {"[", "]"}};
    for (size_t i = 0; i < RPC_COUNT(around); i++) {
        const char *resolved =
            load(rpc_format(&heap,
                            CLUSTER
                            "faults: %s{at: 1s, do: configure, node: nn, conf: "
                            "{my.password: hunter2, dfs.ha.fencing.methods: shell(hunter2)}}%s",
                            around[i][0], around[i][1]),
                 NULL)
                ->resolved;
        assert_contains(resolved, "dfs.ha.fencing.methods");
        assert_null(strstr(resolved, "hunter2"));
    }
}

static const scenario *load_with_site(const char *file, const char *key, const char *value,
                                      const char *groups)
{
    scratch_file(file, rpc_format(&heap,
                                  "<configuration><property name='%s' value='%s'/></configuration>",
                                  key, value));
    return load(rpc_format(&heap, CLUSTER "%shadoop_conf: %s", groups, scratch_path(".")), NULL);
}

static void another_seed_still_keeps_from_the_sites_realm(void **state)
{
    (void)state;
    const scenario *plan =
        load_with_site("core-site.xml", "hadoop.security.authentication", "kerberos", "");
    const scenario *reseeded = scenario_reseed(plan, 7, &heap, &problem);
    assert_int_equal(reseeded->seed, 7);
    assert_non_null(reseeded->why_not_over_tcp);
    assert_string_equal(reseeded->why_not_over_tcp, plan->why_not_over_tcp);
}

static void a_client_that_mixes_yarn_ops_reads_yarns_file(void **state)
{
    (void)state;
    const scenario *loaded =
        load_with_site("yarn-site.xml", "ipc.ping.interval", "3",
                       "  rm: {role: resourcemanager}\n"
                       "  y: {role: client, workload: {mix: {getNewApplication: 1}, every: 1s}}\n");
    assert_int_equal(ping_ms(loaded, "y"), 3);
    assert_int_equal(ping_ms(loaded, "app"), 60000);
}

static void the_resolved_text_loads_to_the_same_scenario(void **state)
{
    (void)state;
    const char *const *overrides =
        OVERRIDES("seed=4", "faults.gc.long.for=null", "nodes.nn.service_time.rename=5ms");
    for (const scenario *first = load(shared_parts, overrides); first;
         first = first->next_variant) {
        const scenario *again = load(first->resolved, NULL);
        assert_null(again->next_variant);
        assert_string_equal(again->resolved, first->resolved);
        assert_string_equal(again->name, first->name);
        assert_int_equal(again->seed, 4);
        assert_int_equal(again->duration_ns, first->duration_ns);
        assert_int_equal(again->layout.node_count, first->layout.node_count);
        assert_int_equal(again->layout.groups->service_time_count,
                         first->layout.groups->service_time_count);
        assert_string_equal(group_named(again, "b")->user, "o'brien: #1 \xc3\xa9");
        assert_int_equal(ping_ms(again, "conf"), ping_ms(first, "conf"));
        assert_int_equal(again->fault_count, first->fault_count);
        assert_int_equal(again->faults[again->fault_count - 1].for_ns, RPC_NEVER);
        assert_int_equal(again->expectation_count, first->expectation_count);
        for (size_t i = 0; i < again->expectation_count; i++)
            assert_string_equal(again->expectations[i].text, first->expectations[i].text);
    }
}

static void bad_overrides_are_placed_at_the_argument(void **state)
{
    (void)state;
    static const struct {
        const char *argument;
        const char *cause;
    } cases[] = {
        {"duration", "write KEY=VALUE"},
        {"duration=", "to remove it, write `null`"},
        {"duration=5", "needs a unit"},
        {"duration=[", "bad YAML"},
        {"duration=null", "needs `duration`"},
        {"duration.x=1", "`duration` is not a map"},
        {"duratoin=5s", "did you mean `duration`?"},
        {"data.files=2M", "`data` needs `blocks`"},
        {"node.a.count=2", "did you mean `nodes.a.count`?"},
        {"nn.count=2", "did you mean `nodes.nn.count`?"},
        {"nodes..count=2", "empty part"},
        {"nodes.nm.count=2", "unknown group `nm`; did you mean `nn`?"},
        {"nodes.nm=null", "did you mean `nn`?"},
        {"nodes.a.cuont=2", "did you mean `count`?"},
        {"nodes.a.cuont=null", "did you mean `count`?"},
        {"nodes.nn.service_time.renmae=null", "did you mean `rename`?"},
        {"faults.gc.lnog.for=1s", "gc.long"},
        {"faults.0.at=1s", "positions count from 1"},
        {"faults.3.at=1s", "the list has 2"},
        {"ipc.ping.interval=3s", "milliseconds"},
        {"dfs.\xff=1", "not UTF-8"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        assert_null(try_load(shared_parts, OVERRIDES(cases[i].argument)));
        assert_contains(problem.text, rpc_format(&heap, "--set %s: ", cases[i].argument));
        assert_contains(problem.text, cases[i].cause);
        assert_int_equal(problem.status, RPC_EXIT_INPUT);
    }
}

static void a_damaged_file_is_refused_with_a_place_or_resolves_stably(void **state)
{
    (void)state;
    static const char letters[] = " \n:,.-[]{}'\"*&#~01as";
    rpc_random random = rpc_random_stream(1, "damage", "test");
    int loaded_count = 0;
    for (int round = 0; round < 2000; round++) {
        char *text = rpc_copy_text(&heap, shared_parts);
        for (int edits = 1 + round % 2; edits > 0; edits--) {
            int64_t at = rpc_random_below(&random, (int64_t)strlen(text));
            text[at] = letters[rpc_random_below(&random, sizeof letters - 1)];
        }
        const scenario *loaded = try_load(text, NULL);
        if (!loaded)
            assert_contains(problem.text, "dir/s.yaml:");
        for (; loaded; loaded = loaded->next_variant, loaded_count++)
            assert_string_equal(load(loaded->resolved, NULL)->resolved, loaded->resolved);
        rpc_heap_sweep(&heap);
    }
    assert_true(loaded_count > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variants_follow_the_base_and_leave_it_alone),
        cmocka_unit_test(the_command_line_wins_over_variants),
        cmocka_unit_test(only_a_bare_hadoop_key_wins_over_groups),
        cmocka_unit_test(a_change_through_an_alias_stays_in_one_place),
        cmocka_unit_test(paths_add_change_and_remove),
        cmocka_unit_test(every_list_has_positions),
        cmocka_unit_test(the_resolved_text_holds_no_secret_of_a_fault),
        cmocka_unit_test(another_seed_still_keeps_from_the_sites_realm),
        cmocka_unit_test(a_client_that_mixes_yarn_ops_reads_yarns_file),
        cmocka_unit_test(the_resolved_text_loads_to_the_same_scenario),
        cmocka_unit_test(bad_overrides_are_placed_at_the_argument),
        cmocka_unit_test(a_damaged_file_is_refused_with_a_place_or_resolves_stably),
    };
    return cmocka_run_group_tests(tests, NULL, sweep);
}
