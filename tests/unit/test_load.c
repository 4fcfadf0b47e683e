/* What valid scenarios mean. */
#include "tests/unit/test_load.h"

#include <stdio.h>

static const fault *one_fault(const char *text)
{
    return load(rpc_format(&heap, CLUSTER "faults: [%s]", text), NULL)->faults;
}

static void assert_range(fault_range range, uint32_t first, uint32_t count, bool active_only)
{
    assert_int_equal(range.first, first);
    assert_int_equal(range.count, count);
    assert_int_equal(range.active_only, active_only);
}

static void only_duration_and_nodes_are_required(void **state)
{
    (void)state;
    const scenario *loaded = load("{duration: 2s, nodes: {nn: {role: namenode}}, faults: }", NULL);
    assert_string_equal(loaded->name, "s");
    assert_int_equal(loaded->seed, 1);
    assert_int_equal(loaded->duration_ns, 2 * RPC_SECOND);
    assert_int_equal(loaded->latency_ns, -1);
    assert_int_equal(loaded->jitter_ns, -1);
    assert_int_equal(loaded->layout.groups->count, 1);
    assert_int_equal(loaded->fault_count + loaded->expectation_count, 0);
    assert_null(loaded->outside_place);
    assert_null(loaded->next_variant);
}

static void groups_take_their_roles_keys(void **state)
{
    (void)state;
    const scenario *loaded =
        load("seed: 9223372036854775807\n"
             "duration: 1m\n"
             "conf: {ipc.client.ping: false}\n"
             "nodes:\n"
             "  dn: {role: datanode, count: 1.5k, conf: {dfs.heartbeat.interval: 1s}}\n"
             "  nn: {role: namenode, count: 3, active: nn3, failover: manual, fencing: [sshfence, "
             "fail],\n"
             "       startup: 20s, service_time: {rename: 2ms}}\n"
             "  rm: {role: resourcemanager, count: 2, active: none, application_time: 1s}\n",
             NULL);
    assert_int_equal(loaded->seed, INT64_MAX);
    const node_group *dn = group_named(loaded, "dn");
    const node_group *nn = group_named(loaded, "nn");
    assert_int_equal(nn->first_node, 1500);
    assert_int_equal(conf_get(dn->conf, CONF_DFS_HEARTBEAT_INTERVAL), RPC_SECOND);
    assert_int_equal(conf_get(nn->conf, CONF_DFS_HEARTBEAT_INTERVAL), 3 * RPC_SECOND);
    assert_false(conf_get(dn->conf, CONF_IPC_PING));
    assert_int_equal(nn->active, 2);
    assert_int_equal(nn->failover, FAILOVER_MANUAL);
    assert_int_equal(nn->fencing_count, 2);
    assert_int_equal(nn->fencing[1], CONF_FENCE_FAIL);
    assert_int_equal(nn->startup_ns, 20 * RPC_SECOND);
    assert_int_equal(nn->service_time_count, 1);
    assert_string_equal(nn->service_times->method->name, "rename");
    assert_int_equal(nn->service_times->service_ns, 2 * RPC_MS);
    assert_int_equal(group_named(loaded, "rm")->active, GROUP_NO_ACTIVE);
    assert_int_equal(group_named(loaded, "rm")->application_ns, RPC_SECOND);
}

static void outside_servers_have_addresses(void **state)
{
    (void)state;
    const scenario *loaded =
        load("duration: 1m\nnodes:\n"
             "  nn: {role: namenode, count: 2, address: [LocalHost:9001, 127.0.0.2:9002]}\n"
             "faults: {at: 1s, do: failover, node: nn}",
             NULL);
    const node_addresses *addresses = loaded->layout.groups->addresses;
    assert_int_equal(addresses[0].of[0].ip, RPC_LOOPBACK);
    assert_int_equal(addresses[1].of[0].ip, RPC_LOOPBACK + 1);
    assert_int_equal(addresses[1].of[0].port, 9002);
    assert_string_equal(loaded->outside_place, "dir/s.yaml:3:34");
}

static void files_users_and_ports_are_loaded(void **state)
{
    (void)state;
    const scenario *loaded =
        load(rpc_format(&heap,
                        CLUSTER "  rm: {role: resourcemanager, port: {admin: 9003}}\n"
                                "users: {alice: [staff, ops], bob: }\n"
                                "files:\n"
                                "- {path: /d/, mode: 1777, owner: alice}\n"
                                "- {path: /d/a, content: \"hi\\n\", mode: 0640}\n"
                                "- {path: /d/b, size: 1.5MiB, block_size: 1MiB, replication: 2}\n"
                                "- {path: /d/c, from: %s}\n",
                        scratch_file("local", "four")),
             NULL);
    const initial_file *files = loaded->layout.files;
    assert_string_equal(files[0].path, "/d");
    assert_true(files[0].is_directory && files[0].mode == 01777);
    assert_true(files[1].size_bytes == 3 && files[1].mode == 0640);
    assert_true(files[2].size_bytes == 3 << 19 && files[2].block_bytes == 1 << 20);
    assert_int_equal(files[3].size_bytes, 4);
    assert_memory_equal(files[3].content, "four", 4);
    assert_string_equal(loaded->layout.users[0].groups[1], "ops");
    assert_int_equal(loaded->layout.users[1].group_count, 0);
    const rpc_address *ports = group_named(loaded, "rm")->fixed_addresses->of;
    assert_true(ports[0].port == 0 && ports[2].port == 9003);
}

static void workloads_have_steps_and_a_pace(void **state)
{
    (void)state;
    const scenario *loaded = load(
        CLUSTER "  job:\n    role: client\n    threads: 4\n    user: alice\n    workload:\n"
                "    - {op: rename, path: /a, to: /b, every: 500ms, from: 5s, until: 2m}\n"
                "    - {op: getFileInfo, think: 0s, until: 10s}\n"
                "    - {steps: [msync, {op: setSafeMode, action: leave}], at: 40s, fresh: yes}\n",
        NULL);
    const node_group *job = group_named(loaded, "job");
    const workload_line *lines = job->workload;
    assert_int_equal(job->threads, 4);
    assert_string_equal(job->user, "alice");
    assert_int_equal(job->workload_count, 3);
    assert_string_equal(lines[0].steps->to, "/b");
    assert_int_equal(lines[0].pace, PACE_EVERY);
    assert_int_equal(lines[0].interval_ns, 500 * RPC_MS);
    assert_int_equal(lines[0].from_ns, 5 * RPC_SECOND);
    assert_int_equal(lines[0].until_ns, RPC_MINUTE);
    assert_int_equal(lines[1].pace, PACE_THINK);
    assert_int_equal(lines[1].until_ns, 10 * RPC_SECOND);
    assert_null(lines[1].steps->path);
    assert_int_equal(lines[2].pace, PACE_ONCE);
    assert_int_equal(lines[2].from_ns, 40 * RPC_SECOND);
    assert_true(lines[2].fresh);
    assert_string_equal(lines[2].steps[0].op->name, "msync");
    assert_int_equal(lines[2].steps[1].action, SAFE_MODE_LEAVE);
}

static void quantities_are_exact(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } times[] = {{"0.25ms", 250000},
                 {"30 s", 30 * RPC_SECOND},
                 {"30\xc2\xa0Secs", 30 * RPC_SECOND},
                 {"2 MIN", 2 * RPC_MINUTE},
                 {"5\xc2\xb5s", 5000},
                 {"-1m 30s", -90 * RPC_SECOND},
                 {".5h", 30 * RPC_MINUTE},
                 {"1_000ns", 1000},
                 {"3649.999999999d", INT64_C(315359999999913600)}},
      bandwidths[] = {{"1MB/s", 1000000},    {"100 kB/s", 100000}, {"1MiB/s", 1048576},
                      {"10Mbit/s", 1250000}, {"10Mbps", 1250000},  {"0.5 GB/S", 500000000}};
    for (size_t i = 0; i < RPC_COUNT(times); i++) {
        char *text = rpc_format(&heap, "{at: 1s, do: skew, node: nn, by: %s}", times[i].text);
        assert_int_equal(one_fault(text)->by_ns, times[i].value);
    }
    for (size_t i = 0; i < RPC_COUNT(bandwidths); i++) {
        char *text = rpc_format(&heap, "{at: 1s, do: throttle, bandwidth: %s}", bandwidths[i].text);
        assert_int_equal(one_fault(text)->bytes_per_s, bandwidths[i].value);
    }
    assert_int_equal(one_fault("{at: 1s, do: loss, rate: 0.1}")->rate_ppm, 100000);
    assert_int_equal(one_fault("{at: 1s, do: loss, rate: 0.5 %}")->rate_ppm, 5000);
    assert_int_equal(one_fault("{at: 1s, do: slow, node: nn, factor: 2.5x}")->factor_ppm, 2500000);
    assert_int_equal(one_fault("{when: {first: 2M}, do: hang, node: nn}")->first, 2000000);
}

static void selectors_become_ranges(void **state)
{
    (void)state;
    const scenario *loaded = load(
        CLUSTER "faults:\n"
                "- {at: 1s, do: crash, node: [dn12, nn.active, DN12, nn1]}\n"
                "- {at: 1s, do: crash, node: [dn3, dn]}\n"
                "- {at: 1s, do: partition, between: [nn2.zkfc, nn.active.zkfc], oneway: true}\n",
        NULL);
    const fault *faults = loaded->faults;
    assert_int_equal(faults[0].node.range_count, 3);
    assert_range(faults[0].node.ranges[0], 0, 2, true);
    assert_range(faults[0].node.ranges[1], 0, 1, false);
    assert_range(faults[0].node.ranges[2], 13, 1, false);
    assert_int_equal(faults[0].for_ns, RPC_NEVER);
    assert_int_equal(faults[1].node.range_count, 1);
    assert_range(faults[1].node.ranges[0], 2, 12, false);
    uint32_t zkfc = group_named(loaded, "zkfc")->first_node;
    assert_range(faults[2].between[0].ranges[0], zkfc + 1, 1, false);
    assert_range(faults[2].between[1].ranges[0], zkfc, 2, true);
    assert_true(faults[2].oneway);
}

static void network_faults_get_both_sides(void **state)
{
    (void)state;
    const fault *loaded = one_fault("{at: 1s, do: delay, by: 1s, node: dn1}");
    assert_range(loaded->between[0].ranges[0], 2, 1, false);
    assert_true(loaded->between[1].rest);
    loaded = one_fault("{at: 1s, do: reset}");
    assert_true(loaded->between[0].rest && loaded->between[1].rest);
    loaded = one_fault("{when: {method: rename}, do: partition}");
    assert_range(loaded->between[0].ranges[0], 0, 2, false);
}

static void calls_trigger_faults(void **state)
{
    (void)state;
    const fault *loaded = one_fault(
        "{when: {method: [RENAME, rename2, rename], nth: 3}, do: [failover, drop-reply], to: nn2}");
    assert_true(loaded->on_calls);
    assert_int_equal(loaded->method_count, 2);
    assert_string_equal(loaded->methods[0]->name, "rename");
    assert_int_equal(loaded->nth, 3);
    assert_int_equal(loaded->stage, RPC_STAGE_COMMITTED);
    assert_int_equal(loaded->actions[1], FAULT_DROP_REPLY);
    assert_int_equal(loaded->to, 1);
    assert_int_equal(loaded->node.range_count, 1);
    assert_range(loaded->node.ranges[0], 0, 2, false);

    loaded = one_fault("{at: 2m, do: throw, node: nn1, exception: a.B$C}");
    assert_true(loaded->on_calls);
    assert_int_equal(loaded->method_count, 0);
    assert_int_equal(loaded->stage, RPC_STAGE_RECEIVED);
    assert_int_equal(loaded->to, FAULT_ANY_NODE);
    assert_false(one_fault("{at: 1s, do: crash, node: nn1}")->on_calls);
    assert_int_equal(one_fault("{when: {stage: replied}, do: crash, node: nn1}")->stage,
                     RPC_STAGE_REPLIED);
}

static void faults_on_the_same_methods_share_their_servers(void **state)
{
    (void)state;
    const fault *faults = one_fault("{when: {method: rename}, do: hang}, {when: {}, do: hang},"
                                    "{when: {method: [rename, mkdirs]}, do: hang},"
                                    "{when: {method: [rename]}, do: crash}");
    static const size_t method_counts[] = {1, 0, 2, 1};
    for (size_t i = 0; i < RPC_COUNT(method_counts); i++)
        assert_int_equal(faults[i].method_count, method_counts[i]);
    assert_true(faults[1].node.range_count > faults[0].node.range_count);
    assert_ptr_equal(faults[3].node.ranges, faults[0].node.ranges);
    assert_string_equal(faults[3].methods[0]->name, "rename");
}

static void generated_names_avoid_written_ones(void **state)
{
    (void)state;
    const fault *faults =
        one_fault("&c {at: 1s, do: crash, node: nn1}, *c, {<<: *c, name: crash nn1 (2)}");
    assert_string_equal(faults[0].name, "crash nn1");
    assert_string_equal(faults[1].name, "crash nn1 (3)");
    assert_string_equal(faults[2].name, "crash nn1 (2)");
}

static void expectations_follow_the_grammar(void **state)
{
    (void)state;
    static const struct {
        const char *written, *text, *group, *subject;
        metric_kind metric;
        comparison comparison;
        int64_t rank_ppm;
        double value;
    } cases[] = {
        {"ops.failed==0", "ops.failed == 0", "", "", METRIC_OPS_FAILED, COMPARE_EQUAL, 0, 0},
        {"ops.retries  !=  2k", "ops.retries != 2k", "", "", METRIC_OPS_RETRIES, COMPARE_NOT_EQUAL,
         0, 2000},
        {"ops.p99.9 < 1.5  ms", "ops.p99.9 < 1.5 ms", "", "", METRIC_OPS_LATENCY, COMPARE_LESS,
         999000, 1500},
        {"App.ops.RENAME.max <= 2s", NULL, "app", "rename", METRIC_OPS_LATENCY, COMPARE_AT_MOST,
         RPC_PPM, 2e6},
        {"failovers.nn > 1", NULL, "nn", "", METRIC_FAILOVERS, COMPARE_GREATER, 0, 1},
        {"workers.dn.false_deaths >= 3", NULL, "dn", "", METRIC_WORKERS_FALSE_DEATHS,
         COMPARE_AT_LEAST, 0, 3},
        {"reads.stale == 0", NULL, "", "", METRIC_STALE_READS, COMPARE_EQUAL, 0, 0},
        {"marks.Ping > 0", NULL, "", "ping", METRIC_MARK, COMPARE_GREATER, 0, 0},
        {"{sql: select  1, is: < -0.5}", "select 1 < -0.5", "", "select  1", METRIC_SQL,
         COMPARE_LESS, 0, -0.5},
        {"{sql: select 1, is: == 1, name: one}", "one", "", "select 1", METRIC_SQL, COMPARE_EQUAL,
         0, 1},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        const expectation *loaded =
            load(rpc_format(&heap, CLUSTER "expect:\n- %s", cases[i].written), NULL)->expectations;
        assert_string_equal(loaded->text, cases[i].text ? cases[i].text : cases[i].written);
        assert_string_equal(loaded->place, "dir/s.yaml:7:3");
        assert_string_equal(loaded->group ? loaded->group->name : "", cases[i].group);
        assert_string_equal(loaded->subject ? loaded->subject : "", cases[i].subject);
        assert_int_equal(loaded->metric, cases[i].metric);
        assert_int_equal(loaded->comparison, cases[i].comparison);
        assert_int_equal(loaded->rank_ppm, cases[i].rank_ppm);
        assert_true(loaded->value == cases[i].value);
    }
}

static void a_group_may_be_named_safemode(void **state)
{
    (void)state;
    const expectation *loaded = load(CLUSTER "  safemode: {role: client}\n"
                                             "expect: [safemode.ops.ok > 0, safemode.max < 1s]",
                                     NULL)
                                    ->expectations;
    assert_string_equal(loaded[0].group->name, "safemode");
    assert_int_equal(loaded[1].metric, METRIC_SQL_TIME);
}

static void unmodelled_keys_are_listed_once(void **state)
{
    (void)state;
    const scenario *loaded = load(CLUSTER "  job: {role: client, conf: {dfs.hosts.extra: 2}}\n"
                                          "conf: {dfs.hosts.extra: 3, ipc.client.pnig: false}",
                                  NULL);
    assert_int_equal(loaded->ignored_key_count, 2);
    assert_string_equal(loaded->ignored_keys[0],
                        "dir/s.yaml:7:8: `dfs.hosts.extra` is not modelled, so it is ignored");
    assert_contains(loaded->ignored_keys[1], "did you mean `ipc.client.ping`?");
    loaded =
        load(CLUSTER "conf: {ipc.9000.backoff.enable: true, ipc.8020.backoff.enable: true}", NULL);
    assert_int_equal(loaded->ignored_key_count, 1);
    assert_string_equal(loaded->ignored_keys[0],
                        "dir/s.yaml:6:33: no server has the port 9000, so keys such as "
                        "`ipc.9000.backoff.enable` are ignored");
}

static void files_load_as_windows_saves_them(void **state)
{
    (void)state;
    const char *text = "\r\nDURATION : 1M\r\n\r\nNodes:\r\n  nn: {Role: ' NameNode '}\r\n---\r\n";
    const char *paths[] = {scratch_file("bom.yaml", rpc_format(&heap, "\xef\xbb\xbf%s", text)),
                           scratch_file("utf16.yaml", "\xff\xfe")};
    FILE *file = fopen(paths[1], "ab");
    assert_non_null(file);
    for (const char *next = text; *next; next++)
        fwrite((char[]){*next, 0}, 1, 2, file);
    assert_int_equal(fclose(file), 0);
    for (size_t i = 0; i < RPC_COUNT(paths); i++) {
        scenario_source source = {.path = paths[i], .catalog = &hadoop_catalog};
        const scenario *loaded = scenario_load(&source, &heap, &problem);
        assert_non_null(loaded);
        assert_int_equal(loaded->duration_ns, RPC_MINUTE);
        assert_string_equal(loaded->layout.groups->role->name, "namenode");
    }
}

static void large_scenarios_load(void **state)
{
    (void)state;
    const char *text = numbered(CLUSTER, "  g#-: {role: datanode, count: 999}\n", 1000);
    text = numbered(rpc_format(&heap, "%sfaults:\n", text),
                    "- {at: #s, do: crash, node: g1000-999}\n", 1000);
    const scenario *loaded = load(text, NULL);
    assert_string_equal(loaded->faults[999].name, "crash g1000-999 (1000)");
    assert_range(loaded->faults[999].node.ranges[0], 15 + 999000 - 1, 1, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_duration_and_nodes_are_required),
        cmocka_unit_test(groups_take_their_roles_keys),
        cmocka_unit_test(outside_servers_have_addresses),
        cmocka_unit_test(workloads_have_steps_and_a_pace),
        cmocka_unit_test(files_users_and_ports_are_loaded),
        cmocka_unit_test(quantities_are_exact),
        cmocka_unit_test(selectors_become_ranges),
        cmocka_unit_test(network_faults_get_both_sides),
        cmocka_unit_test(calls_trigger_faults),
        cmocka_unit_test(faults_on_the_same_methods_share_their_servers),
        cmocka_unit_test(generated_names_avoid_written_ones),
        cmocka_unit_test(expectations_follow_the_grammar),
        cmocka_unit_test(a_group_may_be_named_safemode),
        cmocka_unit_test(unmodelled_keys_are_listed_once),
        cmocka_unit_test(files_load_as_windows_saves_them),
        cmocka_unit_test(large_scenarios_load),
    };
    return cmocka_run_group_tests(tests, NULL, sweep);
}
