/* Bad scenarios. In each, `^` marks the place that the error must name. */
#include "tests/unit/test_load.h"

#define GROUP(text) CLUSTER "  " text
#define LINE(text) GROUP("job: {role: client, workload: [" text "]}")
#define FAULT(text) CLUSTER "faults:\n- " text
#define EXPECT(text) CLUSTER "expect:\n- " text
#define ALONE(text) "duration: 1m\nnodes:\n  " text

typedef struct bad_input {
    const char *marked;
    const char *cause;
} bad_input;

static void assert_refused(const char *marked, const char *cause)
{
    const char *mark = strchr(marked, '^');
    assert_non_null(mark);
    int line = 1;
    int column = 1;
    for (const char *next = marked; next < mark; next++) {
        line += *next == '\n';
        column = *next == '\n' ? 1 : column + 1;
    }
    const char *text = rpc_format(&heap, "%.*s%s", (int)(mark - marked), marked, mark + 1);
    const char *outcome = try_load(text, NULL) ? "(loaded)" : problem.text;
    assert_contains(outcome, cause);
    assert_contains(outcome, rpc_format(&heap, "dir/s.yaml:%d:%d: ", line, column));
    assert_int_equal(problem.status, RPC_EXIT_INPUT);
}

static void assert_all_refused(const bad_input *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_refused(cases[i].marked, cases[i].cause);
}

static void bad_files(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {"^# nothing\n", "the file is empty"},
        {"^- a\n", "not as a list"},
        {"^duration: 1m\n", "a scenario needs `nodes`"},
        {"nodes:\n^\tnn: x\n", "a tab"},
        {"name:\xc2\xa0x\nseed^: 1\n", "line 1 has a no-break space"},
        {"name: [a\nseed^: 1\n", "flow sequence from line 1"},
        {"seed: 1\nname: ^\xff\n", "not UTF-8"},
        {"name: ^\"a\\0b\"", "NUL"},
        {"name: &a [^*a]", "no anchor `&a`"},
        {"^[a]: b", "a key must be a name"},
        {CLUSTER "---\n^seed: 2", "another starts here"},
        {CLUSTER "^Duration: 2m", "`Duration` is given twice"},
        {CLUSTER "^fualts: []", "unknown key `fualts` in a scenario; did you mean `faults`?"},
        {CLUSTER "^zebra: 1",
         "use name, seed, duration, network, conf, hadoop_conf, nodes, faults, chaos, expect, "
         "variants, files, users or data"},
        {FAULT("{when: {method: ^zebra}, do: hang}"), "the nearest is"},
        {CLUSTER "^latency: 1ms", "`latency` is a key of `network`, not of a scenario"},
        {CLUSTER "^ipc.client.ping: false", "go under `conf`"},
        {CLUSTER "^racks: {}", "`racks` is a key of a group"},
        {CLUSTER "seed: ^-1", "cannot be negative"},
        {CLUSTER "seed: ^9223372036854775808", "more than 9223372036854775807"},
        {CLUSTER "conf: {ipc.client.ping: ^maybe}", "true or false"},
        {CLUSTER "conf: {ipc: ^{client: x}}", "written in full"},
        {CLUSTER "variants: {v: {^duration: 1s}}", "not of a variant"},
        {CLUSTER "variants: {v: {set: {^variants.w: {}}}}", "cannot set `variants`"},
        {CLUSTER "variants: {v: {set: {^nodes.dm.count: 1}}}",
         "did you mean `dn`? (in variant `v`)"},
        {"duration: ^30", "needs a unit"},
        {"duration: ^1m30", "needs a unit"},
        {"duration: ^30 sx", "unknown unit `sx`; did you mean"},
        {"duration: ^3 weeks", "use ns, us, ms, s, m, h or d"},
        {"duration: ^1,5s", "without a comma"},
        {"duration: ^0.5ns", "finer than a nanosecond"},
        {"duration: ^3651d", "10 years"},
        {"duration: ^99999999999999999999999999999999999999999d", "too many digits"},
        {"duration: ^0s", "longer than 0s"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void bad_groups(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {GROUP("x: {role: ^datanod}"), "unknown role `datanod`; did you mean `datanode`?"},
        {GROUP("x: {role: ^zkfc}"), "cannot be given to a group"},
        {GROUP("x: ^{count: 2}"), "a group needs `role`"},
        {GROUP("x: {role: datanode, ^threads: 2}"), "not for the role datanode; it is for: client"},
        {GROUP("x: {role: datanode, count: 2, racks: ^3}"), "2"},
        {GROUP("x: {role: client, ^service_time: 1ms}"), "not for the role client"},
        {GROUP("x: {role: client, count: ^0}"), "at least 1"},
        {GROUP("x: {role: client, count: ^2m}"), "not a count"},
        {GROUP("x: {role: client, count: ^1.000}"), "ambiguous"},
        {GROUP("x: {role: client, count: ^1.5}"), "not a whole number"},
        {GROUP("^x: {role: client, count: 1M}"), "at most 1000000 nodes"},
        {GROUP("x: {role: ^namenode}"), "one namenode group"},
        {GROUP("x: {role: zk, count: ^3}"), "must be 1"},
        {GROUP("^x: {role: nodemanager}"), "needs a group with the role resourcemanager"},
        {GROUP("^dn1: {role: datanode}"), "already a node of `dn`"},
        {GROUP("^zk1: {role: client}"), "already a node of `zk`"},
        {GROUP("^zk: {role: client}"), "imply a group named `zk`"},
        {GROUP("^ZK: {role: client}"), "imply a group named `ZK`"},
        {GROUP("^Ops: {role: client}"), "reserved"},
        {GROUP("^a.b: {role: client}"), "letters, digits"},
        {ALONE("nn: {role: namenode, count: 2, active: ^standby}"), "use nn1, nn2 or none"},
        {ALONE("nn: {role: namenode, active: ^none}"), "always active"},
        {ALONE("nn: {role: namenode, count: 2, observers: [^nn1]}"), "starts active"},
        {ALONE("nn: {role: namenode, count: 2, observers: [nn2, ^nn3]}"), "not a node of `nn`"},
        {ALONE("rm: {role: resourcemanager, count: 2, ^observers: rm2}"), "it is for: namenode"},
        {ALONE("nn: {role: namenode, failover: ^auto}"), "use automatic or manual"},
        {ALONE("nn: {role: namenode, fencing: [shell, ^sshfense]}"), "did you mean `sshfence`?"},
        {ALONE("nn: {role: namenode, service_time: {^mkdir: 1ms}}"), "did you mean `mkdirs`?"},
        {ALONE("nn: {role: namenode, service_time: ^'p0=1ms,5ms p100=9ms'}"), "unknown unit"},
        {ALONE("nn: {role: namenode, service_time: ^'p0=1ms, p100 9ms'}"),
         "write a service time as"},
        {ALONE("nn: {role: namenode, address: ^nn.invalid:8020}"), "IPv4"},
        {ALONE("nn: {role: namenode, address: ^localhost:65536}"), "with a port"},
        {ALONE("nn: {role: namenode, count: 2, address: ^localhost:1}"), "list as many"},
        {ALONE("nn: {role: namenode, count: 2, address: [localhost:1, ^127.0.0.1:1]}"),
         "two nodes"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void bad_workloads(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {LINE("{op: msync, every: ^1ns}"), "at least 1us"},
        {GROUP("job: {role: client, count: 20, workload: {op: msync, every: ^1us}}"),
         "at most 1000000000 rounds"},
        {LINE("{op: ^renmae, at: 1s}"), "unknown op `renmae`; did you mean `rename`?"},
        {LINE("{op: ^submitApplication, at: 1s}"), "the role resourcemanager"},
        {LINE("^{at: 1s}"), "`op` or `steps`"},
        {LINE("^{op: msync}"), "one of `at`, `every` and `think`"},
        {LINE("{op: msync, every: 1s, ^think: 1s}"), "both `every` and `think`"},
        {LINE("{op: msync, at: 1s, ^until: 2s}"), "both `at` and `until`"},
        {LINE("{op: msync, every: ^0s}"), "longer than 0s"},
        {LINE("{op: msync, every: 1s, from: 5s, until: ^5s}"), "later than `from`"},
        {LINE("{op: msync, at: 1s, ^path: /a}"), "not for the op msync"},
        {LINE("{op: msync, at: 1s, fresh: ^2}"), "true or false"},
        {LINE("{op: mkdirs, at: 1s, path: ^a/b}"), "absolute"},
        {LINE("^{op: rename, at: 1s, path: /a}"), "together"},
        {LINE("^{op: setSafeMode, at: 1s}"), "needs `action`"},
        {LINE("{op: msync, at: 1s, ^containers: 2}"), "is not for the op msync"},
        {GROUP("rm: {role: resourcemanager}\n  nm: {role: nodemanager}\n"
               "  job: {role: client, workload: [^{steps: [submitApplication, killJob], at: 1s}]}"),
         "killJob must follow"},
        {LINE("{steps: [mkdirs], at: 1s, ^path: /a}"), "goes in the step"},
        {GROUP("x: {role: client, count: 1k, threads: 1001, workload: ^{op: msync, at: 1s}}"),
         "1000000 callers"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void bad_contents(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {ALONE("rm: {role: resourcemanager}\n^data: {blocks: 1}"), "`data` needs NameNodes"},
        {ALONE("nn: {role: namenode}\ndata: {^blocks: 1}"), "`blocks` need DataNodes"},
        {CLUSTER "files: [^a]", "not an absolute path"},
        {CLUSTER "files: [^/a//b]", "not a name that HDFS allows"},
        {CLUSTER "files: [^/a/../b]", "not a name that HDFS allows"},
        {CLUSTER "files: [/a, ^/a]", "listed twice"},
        {CLUSTER "files: [/a, ^/a/b]", "both a file and a directory"},
        {CLUSTER "files: [/a/b, ^/a/]", "list `/a` before what it holds"},
        {CLUSTER "files: [{path: /a/, ^size: 1}]", "a directory has no `size`"},
        {CLUSTER "files: [{path: /a, size: ^1m}]", "not a size"},
        {CLUSTER "files: [{path: /a, mode: ^688}]", "not an octal mode"},
        {CLUSTER "files: [{path: /a, from: ^absent}]", "cannot read"},
        {CLUSTER "files: [{path: /a, block_size: ^1000}]", "multiple of 512"},
        {ALONE("nn: {role: namenode}\nfiles: [^{path: /a, size: 1}]"), "the role datanode"},
        {ALONE("nn: {role: namenode, count: 2, port: [1, ^1]}"), "two nodes have"},
        {ALONE("rm: {role: resourcemanager, port: {^clint: 1}}"), "did you mean `client`?"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void bad_faults(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {FAULT("{at: 1s, do: ^drop_reply}"), "did you mean `drop-reply`?"},
        {FAULT("{at: 1s, do: [crash, ^crash]}"), "lists `crash` twice"},
        {FAULT("^{at: 1s, do: configure, node: nn}"), "needs `conf` or `users`"},
        {FAULT("{at: 1s, do: configure, node: nn, users: {a: b}, ^for: 1s}"), "takes no `for`"},
        {FAULT("^{do: crash, node: nn}"), "`at` or `when`"},
        {FAULT("^{at: 1s, do: crash}"), "`crash` needs `node`"},
        {FAULT("^{at: 1s, do: partition}"), "`between` or `node`"},
        {FAULT("^{at: 1s, do: slow, node: nn}"), "`slow` needs `factor`"},
        {FAULT("{at: 1s, do: crash, node: nn, ^by: 1s}"), "it is for: skew, delay, delay-reply"},
        {FAULT("{at: 1s, do: failover, node: nn, ^rate: 1%}"), "not for the fault failover"},
        {FAULT("{at: 1s, do: crash, ^method: rename}"), "a key of `when`"},
        {FAULT("{at: 1s, do: crash, node: ^dn13}"), "did you mean `dn12`?"},
        {FAULT("{at: 1s, do: crash, node: ^rack2}"), "no node is on `rack2`"},
        {FAULT("{at: 1s, do: failover, node: nn, ^rolling: {gap: 1s}}"), "cannot be `rolling`"},
        {FAULT("{at: 1s, do: crash, node: ^nn.active, rolling: {gap: 1s}}"), "name the group"},
        {FAULT("{at: 1s, do: crash, node: nn, rolling: ^{batch: 1}}"), "`rolling` needs `gap`"},
        {FAULT("{at: 1s, do: crash, node: ^rest}"), "side of `between`"},
        {FAULT("{at: 1s, do: crash, node: ^dn.active}"), "group of masters"},
        {FAULT("{at: 1s, do: crash, node: ^nn1.active}"), "group of masters"},
        {FAULT("{at: 1s, do: crash, node: ^nn1.zkcf}"), "did you mean `zkfc`?"},
        {FAULT("{at: 1s, do: crash, node: ^zkfc}"), "did you mean `nn.zkfc`?"},
        {FAULT("{at: 1s, do: reset, between: ^[nn, dn, app]}"), "two sides"},
        {FAULT("{at: 1s, do: reset, between: ^[rest, rest]}"), "only one side"},
        {FAULT("{at: 1s, do: partition, between: ^[nn1, nn1]}"), "both sides"},
        {FAULT("{at: 1s, do: reset, node: nn, ^between: [nn, dn]}"), "both `node` and `between`"},
        {FAULT("{at: 1s, do: delay, by: ^-1s}"), "cannot be negative"},
        {FAULT("{at: 1s, do: loss, rate: ^10}"), "10%"},
        {FAULT("{at: 1s, do: loss, rate: ^100%}"), "use `partition`"},
        {FAULT("{at: 1s, do: throttle, bandwidth: ^1000}"), "not a bandwidth"},
        {FAULT("{at: 1s, do: throttle, bandwidth: ^10Mb/s}"), "bits or bytes"},
        {FAULT("{at: 1s, do: throttle, bandwidth: ^10MBps}"), "bits or bytes"},
        {FAULT("{at: 1s, do: slow, node: nn, factor: ^0}"), "above 0"},
        {FAULT("{at: 1s, do: throw, node: nn, exception: ^IOException}"), "with its package"},
        {FAULT("{at: 1s, do: throw, node: nn, exception: ^a..B}"), "Java class name"},
        {FAULT("{at: 1s, do: standby, node: ^dn}"), "2 or more masters"},
        {FAULT("{at: 1s, do: active, node: ^nn}"), "exactly one node"},
        {FAULT("{at: 1s, do: failover, node: nn, to: ^app1}"), "use nn1 or nn2"},
        {FAULT("{at: 1s, do: hang, node: ^app}"), "serves no calls"},
        {FAULT("{when: {method: ^getFileInf}, do: hang}"), "did you mean `getFileInfo`?"},
        {"duration: 1s\nnodes: {rm: {role: resourcemanager}}\n"
         "faults: {when: {method: ^rename}, do: hang}",
         "serves `rename`; a namenode does"},
        {FAULT("{when: {method: ^rename}, do: hang, node: dn}"), "`nn` does"},
        {FAULT("{when: {nth: 1, ^first: 2}, do: hang}"), "both `nth` and `first`"},
        {FAULT("{when: {stage: ^commited}, do: crash}"), "did you mean `committed`?"},
        {FAULT("{when: {stage: ^committed}, do: hang}"), "only at stage received"},
        {FAULT("{when: {stage: ^replied}, do: drop-reply}"), "only at stage committed"},
        {FAULT("{when: {}, do: [hang, ^drop-reply]}"), "both end the call"},
        {FAULT("{when: {}, do: ^[hang, delay-reply], by: 1s}"), "two faults"},
        {FAULT("{name: a, at: 1s, do: reset}\n- {name: ^A}"), "two faults are named"},
        {ALONE(
             "nn: {role: namenode, address: localhost:1}\nfaults: {at: 1s, do: crash, node: ^nn1}"),
         "outside `address`"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void bad_chaos(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {CLUSTER "^chaos:", "write `chaos: {}`"},
        {CLUSTER "chaos: {^fualts: 3}", "did you mean `faults`?"},
        {CLUSTER "chaos: {faults: ^1001}", "1000"},
        {CLUSTER "chaos: {kinds: [crash, ^puase]}", "did you mean `pause`?"},
        {CLUSTER "chaos: {kinds: ^heal}", "chaos cannot draw `heal`"},
        {CLUSTER "chaos: {nodes: dn, kinds: ^failover}", "chaos cannot draw `failover`"},
        {CLUSTER "chaos: {nodes: ^dn13}", "unknown node or group `dn13`"},
        {CLUSTER "chaos: {until: ^2m}", "after the run's `duration`"},
        {CLUSTER "chaos: ^{from: 40s}", "half of `duration`"},
        {FAULT("{at: 1s, do: ^[heal, crash], node: nn1}"), "`heal` stands alone"},
        {FAULT("{at: 1s, do: heal, ^node: nn1}"), "takes no `node`"},
        {FAULT("{when: {nth: 1, ^next: 2}, do: hang}"), "both `nth` and `next`"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void bad_expectations(void **state)
{
    (void)state;
    static const bad_input cases[] = {
        {EXPECT("^ops.failed"), "such as `ops.failed == 0`"},
        {EXPECT("^ops.failed: 0"), "without a colon"},
        {EXPECT("^ops.failed = 0"), "unknown operator `=`"},
        {EXPECT("^ops.faild == 0"), "did you mean `failed`?"},
        {EXPECT("^op.failed == 0"), "did you mean `ops`?"},
        {EXPECT("^ops.renam.ok > 0"), "did you mean `rename`?"},
        {EXPECT("^ops.rename > 0"), "needs another word"},
        {EXPECT("^ops.p101 < 1s"), "percentile"},
        {EXPECT("^ops.p99 < 45"), "needs a unit"},
        {EXPECT("^ops.ok > 5s"), "not a count"},
        {EXPECT("^dn.ops.ok > 0"), "not a group of clients; use app"},
        {EXPECT("^workers.nn.live > 0"), "not a group of workers; did you mean `dn`?"},
        {EXPECT("^workers.dn.alive > 0"), "did you mean `live`?"},
        {EXPECT("^failovers > 0"), "needs another word; use nn"},
        {EXPECT("^failovers.nn.count > 0"), "did you mean `failovers.nn`?"},
        {EXPECT("^marks.pign > 0"), "did you mean `ping`?"},
        {EXPECT("^violations.x == 1"), "unknown invariant `x`"},
        {EXPECT("{sql: ^select x from nowhere, is: == 0}"), "nowhere"},
        {EXPECT("{sql: select 1, is: ^0}"), "needs an operator"},
        {EXPECT("sql: select 1\n  is: ^!= 0"), "in quotes"},
    };
    assert_all_refused(cases, RPC_COUNT(cases));
}

static void assert_over_limit(const char *text, const char *cause)
{
    assert_null(try_load(text, NULL));
    assert_contains(problem.text, cause);
}

static void limits_are_enforced(void **state)
{
    (void)state;
    assert_over_limit(rpc_format(&heap, CLUSTER "%*s", 4 << 20, ""), "over 4 MiB");
    assert_over_limit(numbered("", "[#, ", 100000), "more than 32 deep");
    assert_over_limit(numbered(CLUSTER, "  g#-: {role: client}\n", 10000), "10000 groups");
    assert_over_limit(numbered(CLUSTER "variants:\n", "  v#: {}\n", 101), "100 variants");
    assert_over_limit(numbered(CLUSTER "variants:\n v:\n  set:\n", "   a.#: 1\n", 1001),
                      "1000 keys");
    const char *doubling = "- &a0 x\n";
    for (int i = 0; i < 64; i++)
        doubling = rpc_format(&heap, "%s- &a%d [*a%d, *a%d]\n", doubling, i + 1, i, i);
    assert_over_limit(doubling, "aliases written out");
}

static void an_unreadable_file_is_named(void **state)
{
    (void)state;
    const char *paths[] = {scratch_path("absent.yaml"), scratch_path(".")};
    for (size_t i = 0; i < RPC_COUNT(paths); i++) {
        scenario_source source = {.path = paths[i], .catalog = &hadoop_catalog};
        assert_null(scenario_load(&source, &heap, &problem));
        assert_contains(problem.text, rpc_format(&heap, "%s: cannot read", paths[i]));
        assert_int_equal(problem.status, RPC_EXIT_INPUT);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_files),
        cmocka_unit_test(bad_groups),
        cmocka_unit_test(bad_workloads),
        cmocka_unit_test(bad_contents),
        cmocka_unit_test(bad_faults),
        cmocka_unit_test(bad_chaos),
        cmocka_unit_test(bad_expectations),
        cmocka_unit_test(limits_are_enforced),
        cmocka_unit_test(an_unreadable_file_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, sweep);
}
