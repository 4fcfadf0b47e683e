/* What a program's own roles get: parameters, streams, client state, transitions and metrics. */
#include "tests/public/rpcsim_test.h"
#include "tests/support/running.h"

/* `counter` speaks no RPC: for each byte that it reads, it writes its durable count, plus `step`.
 */

enum {
    STEP,
    LABEL,
    LOUD,
    PATIENCE,
    TICK,
    ROOM,
    SHARE
};

typedef struct counter {
    node *me;
    rpc_listener *listener;
    rpc_stream *stream; /* of its one client */
} counter;

static void drop_stream(void *context, rpc_stream_end why)
{
    counter *self = context;
    if (self->stream)
        rpc_stream_close(self->stream);
    self->stream = NULL;
}

static size_t count_bytes(void *context, rpc_bytes bytes)
{
    counter *self = context;
    uint8_t *count = self->me->durable;
    *count += node_param(self->me, STEP);
    rpc_mark(&self->me->host, "counted");
    rpc_stream_write(self->stream, (rpc_bytes){count, 1});
    return 1;
}

static void accept_client(void *context, rpc_stream *stream)
{
    static const rpc_stream_handler handler = {.data = count_bytes, .ended = drop_stream};
    drop_stream(context, RPC_END_NONE);
    ((counter *)context)->stream = stream;
    rpc_stream_attach(stream, &handler, context);
}

static void *start_counter(node *me)
{
    if (!me->durable)
        me->durable = RPC_NEW(&me->disk, uint8_t);
    counter *self = RPC_NEW(&me->host.heap, counter);
    *self = (counter){.me = me, .listener = node_listen_for_streams(me, 0, accept_client, self)};
    return self;
}

static void stop_counter(void *state)
{
    counter *self = state;
    drop_stream(self, RPC_END_NONE);
    if (self->listener)
        rpc_listener_close(self->listener);
    rpc_free(self);
}

static const role_param counter_params[] = {
    [STEP] = {"step", PARAM_COUNT, "1"},    [LABEL] = {"label", PARAM_TEXT, "plain"},
    [LOUD] = {"loud", PARAM_BOOL, "false"}, [PATIENCE] = {"patience", PARAM_TIME, "0s"},
    [TICK] = {"tick", PARAM_PERIOD, "2ms"}, [ROOM] = {"room", PARAM_SIZE, "1KiB"},
    [SHARE] = {"share", PARAM_RATE, "25%"}, {0}};

#define COUNTER_LIFE .ports = {7000}, .start = start_counter, .stop = stop_counter

static const node_role counter_role = {.name = "counter",
                                       .traits = ROLE_MASTER,
                                       .params = counter_params,
                                       .transition = node_transition_at_once,
                                       COUNTER_LIFE};
static const node_role stubborn_role = {.name = "stubborn", .traits = ROLE_MASTER, COUNTER_LIFE};
static const node_role needy_role = {
    .name = "needy",
    .params = (const role_param[]){{"zone", PARAM_TEXT, NULL}, {"wait", PARAM_TIME, "5"}, {0}},
    COUNTER_LIFE};

/* The op `count` keeps one connection for each client, and fails unless the count has risen. */

typedef struct wire {
    caller *waiting;
    rpc_stream *stream;
    uint8_t last;
} wire;

static void ask(void *context)
{
    rpc_stream_write(((wire *)context)->stream, (rpc_bytes){(const uint8_t *)"?", 1});
}

static void finish(wire *self, const char *failure)
{
    caller *waiting = self->waiting;
    self->waiting = NULL;
    if (waiting)
        caller_finish(waiting, failure ? &(rpc_exception){"test.Failure", failure, false} : NULL);
}

static size_t take_count(void *context, rpc_bytes bytes)
{
    wire *self = context;
    bool has_risen = bytes.bytes[0] > self->last;
    self->last = bytes.bytes[0];
    finish(self, has_risen ? NULL : "the count fell");
    return 1;
}

static void lose_stream(void *context, rpc_stream_end why)
{
    wire *self = context;
    rpc_stream_close(self->stream);
    self->stream = NULL;
    finish(self, "the connection ended");
}

static void *create_wire(caller *first)
{
    rpc_mark(&first->self->host, "wired");
    return RPC_NEW(&first->self->host.heap, wire);
}

static void destroy_wire(void *state)
{
    wire *self = state;
    if (self->stream)
        rpc_stream_close(self->stream);
    rpc_free(self);
}

static void start_count(caller *asking, const workload_step *step)
{
    static const client_state kind = {create_wire, destroy_wire};
    static const rpc_stream_handler handler = {ask, take_count, lose_stream};
    wire *self = caller_state(asking, &kind);
    self->waiting = asking;
    if (self->stream)
        ask(self);
    else
        self->stream =
            rpc_connect(&asking->self->host, node_find(asking->self, &counter_role)->addresses[0],
                        &handler, self);
}

static const workload_op count_op = {"count", 0, &counter_role, start_count};

static void hear_death(invariant_watch *watch, const node_event *event)
{
    invariant_violated(watch, "%s died at %s", event->node->host.name,
                       invariant_time(watch, watch->loop->now_ns));
}

static const node_invariant never_dies = {"never-dies", .hears = EVENT_NODE_DIED,
                                          .hear = hear_death};

#define ROLES(...) .roles = ((const node_role *const[]){__VA_ARGS__, NULL})

static const node_catalog additions = {ROLES(&counter_role, &stubborn_role, &needy_role),
                                       .ops = (const workload_op *const[]){&count_op, NULL},
                                       .marks = (const char *const[]){"counted", "wired", NULL},
                                       .invariants =
                                           (const node_invariant *const[]){&never_dies, NULL}};

#define COUNTED(line)                                                                              \
    "nodes:\n  c: {role: counter, params: {step: 2}}\n"                                            \
    "  app: {role: client, workload: {op: count, " line "}}\n"

static void streams_and_disks_work_across_a_crash(void **state)
{
    test_cluster *cluster = test_cluster_start(state, &additions, COUNTED("every: 1s"));
    test_cluster_step(cluster, 2500 * RPC_MS);
    assert_metric(cluster, "ops.count.ok == 3");
    assert_metric(cluster, "marks.counted == 3");
    test_cluster_fault(cluster, "do: crash, node: c1, for: 2s");
    assert_null(test_cluster_node(cluster, "c1")->state);
    test_cluster_step(cluster, 4 * RPC_SECOND);
    assert_metric(cluster, "ops.failed == 2");
    assert_metric(cluster, "marks.wired == 1");
    assert_int_equal(*(uint8_t *)test_cluster_node(cluster, "c1")->durable, 10);
    store_check wrong = test_cluster_measure(cluster, "marks.counted == 3");
    assert_false(wrong.passed);
    assert_string_equal(wrong.measured, "5");
    const run_failure *failure = test_cluster_end(cluster)->failures;
    assert_string_equal(failure->name, "violations.never-dies");
    assert_contains(failure->measured, "c1 died at 2.500000s");
    assert_null(failure->next);
    assert_metric(cluster,
                  "{sql: \"SELECT count(*) FROM totals WHERE name = 'marks.wired'\", is: == 1}");
    assert_metric(cluster, "ops.pending == 0");
    assert_metric(cluster, "violations.never-dies == 1");
}

static void a_fresh_client_has_fresh_state(void **state)
{
    test_cluster *cluster =
        test_cluster_start(state, &additions, COUNTED("every: 1s, fresh: true"));
    test_cluster_step(cluster, 2500 * RPC_MS);
    assert_metric(cluster, "marks.wired == 3");
}

static void own_nodes_share_a_cluster_with_hadoops(void **state)
{
    test_cluster *cluster =
        test_cluster_start(state, &additions,
                           "nodes:\n  nn: {role: namenode, count: 2}\n  c: {role: counter}\n"
                           "  app: {role: client, workload: {steps: [mkdirs, count], every: 1s}}");
    test_cluster_step(cluster, 2500 * RPC_MS);
    assert_metric(cluster, "ops.mkdirs.ok == 3");
    assert_metric(cluster, "ops.count.ok == 3");
}

static void streams_work_on_either_transport(void **state)
{
    rpc_heap heap = {0};
    rpc_problem problem;
    scenario_source source = {
        .path = "s.yaml",
        .text = "duration: 300ms\nexpect: [ops.ok == 3, marks.counted == 3]\n" COUNTED(
            "every: 10ms, until: 30ms"),
        .catalog = catalog_extend(&additions, &heap, &problem)};
    assert_passed(try_run_source(transport_of(state), source));
    rpc_heap_sweep(&heap);
}

static void a_master_implies_nothing_and_fails_over(void **state)
{
    test_cluster *cluster =
        test_cluster_start(state, &additions, "nodes: {c: {role: counter, count: 2}}");
    node *first = test_cluster_node(cluster, "c1"), *second = test_cluster_node(cluster, "c2");
    assert_int_equal(first->cluster->layout->node_count, 2);
    assert_true(first->active && !second->active);
    test_cluster_fault(cluster, "do: failover, node: c");
    assert_true(!first->active && second->active);
    assert_metric(cluster, "failovers.c == 1");
    test_cluster_fault(cluster, "do: pause, node: c.active, for: 1s");
    test_cluster_fault(cluster, "do: failover, node: c");
    assert_true(!first->active && second->active);
    test_cluster_step(cluster, 2 * RPC_SECOND);
    test_cluster_fault(cluster, "do: standby, node: c2");
    test_cluster_fault(cluster, "do: active, node: c1");
    assert_metric(cluster, "failovers.c == 2");
}

static void the_teardown_fails_a_run_that_fails(void **state)
{
    test_cluster_start(state, &additions, "nodes: {c: {role: counter}}\nexpect: ops.ok == 1");
    assert_int_not_equal(test_cluster_teardown(state), 0);
}

static void parameters_have_types_and_defaults(void **state)
{
    test_cluster *cluster = test_cluster_start(
        state, &additions,
        "nodes:\n  a: {role: counter}\n  b: {role: counter, params: {Step: 2k, label: x y, "
        "loud: true, patience: 1m, tick: 1s, room: 2MB, share: 0.5}}");
    const node *a = test_cluster_node(cluster, "a1"), *b = test_cluster_node(cluster, "b1");
    static const int64_t expected[][3] = {{STEP, 1, 2000},           {LOUD, 0, 1},
                                          {PATIENCE, 0, RPC_MINUTE}, {TICK, 2 * RPC_MS, RPC_SECOND},
                                          {ROOM, 1024, 2000000},     {SHARE, 250000, 500000}};
    for (size_t i = 0; i < RPC_COUNT(expected); i++) {
        assert_int_equal(node_param(a, expected[i][0]), expected[i][1]);
        assert_int_equal(node_param(b, expected[i][0]), expected[i][2]);
    }
    assert_string_equal(node_param_text(a, LABEL), "plain");
    assert_string_equal(node_param_text(b, LABEL), "x y");
}

static const scenario *load(const char *group, const char *rest, const char *override,
                            rpc_heap *heap, rpc_problem *problem)
{
    scenario_source source = {
        .path = "s.yaml",
        .text = rpc_format(heap, "duration: 1m\nnodes:\n  c: %s\n%s", group, rest),
        .overrides = &override,
        .override_count = override != NULL,
        .catalog = catalog_extend(&additions, heap, problem)};
    return scenario_load(&source, heap, problem);
}

static void set_reaches_parameters(void **state)
{
    static const struct {
        const char *group, *override;
        int64_t step;
    } cases[] = {{"{role: counter}", "nodes.c.params.step=7", 7},
                 {"{role: counter, params: {step: 3}}", "nodes.c.params.STEP=8", 8},
                 {"{role: counter, params: {step: 3}}", "nodes.c.params.step=null", 1}};
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        rpc_heap heap = {0};
        rpc_problem problem;
        const scenario *plan = load(cases[i].group, "", cases[i].override, &heap, &problem);
        assert_non_null(plan);
        assert_int_equal(plan->layout.groups->params[STEP].number, cases[i].step);
        rpc_heap_sweep(&heap);
    }
}

static void what_a_role_does_not_take_is_refused(void **state)
{
    static const char *const cases[][4] = {
        {"{role: counter, params: {stpe: 1}}", "", NULL,
         "s.yaml:3:31: unknown counter parameter `stpe`; did you mean `step`?"},
        {"{role: counter, params: {tick: 0s}}", "", NULL, "s.yaml:3:37: "},
        {"{role: counter, params: {patience: 5}}", "", NULL, "s.yaml:3:41: "},
        {"{role: counter, params: [1]}", "", NULL, "s.yaml:3:30: `params`"},
        {"{role: counter}", "", "nodes.c.params.x=1", "--set nodes.c.params.x=1: unknown counter"},
        {"{role: needy}", "", NULL, "s.yaml:3:3: the role needy needs `zone` in `params`"},
        {"{role: needy, params: {zone: a}}", "", NULL, "the role needy's default for `wait`: "},
        {"{role: namenode, params: {}}", "", NULL, "`params` is not for the role namenode"},
        {"{role: counter, failover: manual}", "", NULL, "`failover` is not for the role counter"},
        {"{role: counter}", "expect: workers.c.live == 1", NULL, "`c` is not a group of workers"},
        {"{role: stubborn, count: 2}", "faults: {at: 1s, do: failover, node: c}", NULL,
         "`failover` is not for the role stubborn"},
        {"{role: stubborn, count: 2}", "chaos: {kinds: failover}", NULL,
         "chaos cannot draw `failover`"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        rpc_heap heap = {0};
        rpc_problem problem;
        assert_null(load(cases[i][0], cases[i][1], cases[i][2], &heap, &problem));
        assert_contains(problem.text, cases[i][3]);
        rpc_heap_sweep(&heap);
    }
}

static void a_catalog_that_could_not_run_is_refused(void **state)
{
    rpc_protocol wrong = hdfs_client_protocol;
    wrong.service = ha_service_protocol.service;
    const struct {
        node_catalog added;
        const char *why;
    } cases[] = {
        {{ROLES(&(node_role){"NameNode", COUNTER_LIFE})},
         "role `NameNode`, but that name is taken"},
        {{ROLES(&counter_role, &counter_role)}, "role `counter`, but that name is taken"},
        {{ROLES(&(node_role){.name = "idle"})}, "needs `start` and `stop`"},
        {{ROLES(&(node_role){"w", ROLE_WORKER, COUNTER_LIFE})}, "the role that watches it"},
        {{ROLES(
             &(node_role){"p", .protocols = (const rpc_protocol *[]){&wrong, NULL}, COUNTER_LIFE})},
         "its .proto file lacks it"},
        {{ROLES(&(node_role){
             "p", .protocols = (const rpc_protocol *[]){&zk_protocol, &zk_protocol, NULL},
             COUNTER_LIFE})},
         "that name is taken"},
        {{.ops = (const workload_op *[]){&(workload_op){.name = "mkdirs"}, NULL}}, "op `mkdirs`"},
        {{.marks = (const char *[]){MARK_FENCING, NULL}}, "mark `fencing`, but that name is taken"},
        {{.marks = (const char *[]){"a.b", NULL}}, "letters, digits"},
        {{.invariants = (const node_invariant *[]){&(node_invariant){.name = "ran-once"}, NULL}},
         "invariant `ran-once`, but that name is taken"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        rpc_heap heap = {0};
        rpc_problem problem;
        assert_null(catalog_extend(&cases[i].added, &heap, &problem));
        assert_contains(problem.text, cases[i].why);
        rpc_heap_sweep(&heap);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLUSTER_TEST(streams_and_disks_work_across_a_crash),
        CLUSTER_TEST(a_fresh_client_has_fresh_state),
        CLUSTER_TEST(own_nodes_share_a_cluster_with_hadoops),
        ON_BOTH_TRANSPORTS(streams_work_on_either_transport),
        CLUSTER_TEST(a_master_implies_nothing_and_fails_over),
        CLUSTER_TEST(the_teardown_fails_a_run_that_fails),
        CLUSTER_TEST(parameters_have_types_and_defaults),
        cmocka_unit_test(set_reaches_parameters),
        cmocka_unit_test(what_a_role_does_not_take_is_refused),
        cmocka_unit_test(a_catalog_that_could_not_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
