/* Call queues as settings choose them, and the NameNode's three ports. */
#include "nodes/catalog.h"
#include "nodes/hadoop.h"
#include "tests/support/running.h"

#define FAIR "ipc.8020.callqueue.impl: org.apache.hadoop.ipc.FairCallQueue"
#define SERVICE_PORT "dfs.namenode.servicerpc-address: 'namenode:8040'"
#define LIFELINE_PORT "dfs.namenode.lifeline.rpc-address: 'namenode:8050'"

/* A user's own queue, which serves the newest call first. */
typedef struct stack {
    rpc_call_queue interface;
    struct rpc_queued_calls calls;
} stack;

static rpc_offer_outcome push(rpc_call_queue *queue, rpc_queued_call *call)
{
    TAILQ_INSERT_HEAD(&((stack *)queue)->calls, call, link);
    return RPC_OFFER_QUEUED;
}

static rpc_queued_call *pop(rpc_call_queue *queue)
{
    rpc_queued_call *call = TAILQ_FIRST(&((stack *)queue)->calls);
    TAILQ_REMOVE(&((stack *)queue)->calls, call, link);
    return call;
}

static rpc_call_queue *create_stack(rpc_host *host, const rpc_queue_settings *settings)
{
    stack *self = RPC_NEW(&host->heap, stack);
    self->interface = (rpc_call_queue){push, pop, rpc_free};
    TAILQ_INIT(&self->calls);
    return &self->interface;
}

/* And a scheduler, which puts one user last. */
static uint32_t level_by_name(rpc_scheduler *self, const rpc_queued_call *call)
{
    return strcmp(call->user, "b") == 0 ? 3 : 0;
}

static rpc_scheduler *create_by_name(rpc_host *host, const rpc_queue_settings *settings)
{
    return rpc_copy(&host->heap, &(rpc_scheduler){.level = level_by_name, .destroy = rpc_free},
                    sizeof(rpc_scheduler));
}

static const rpc_queue_class stack_class = {"com.example.Stack", create_stack};
static const rpc_scheduler_class by_name_class = {"com.example.ByName", create_by_name};
static const node_catalog additions = {
    .queues = (const rpc_queue_class *const[]){&stack_class, NULL},
    .schedulers = (const rpc_scheduler_class *const[]){&by_name_class, NULL}};

/* Four calls come while one handler is busy with the first. */
static const char *finishing_order(const char *settings)
{
    rpc_heap heap = {0};
    rpc_problem problem;
    const char *text =
        rpc_format(&heap,
                   "duration: 10s\n"
                   "conf: {dfs.namenode.handler.count: 1, %s}\n"
                   "nodes:\n"
                   "  nn: {role: namenode, service_time: {getFileInfo: 1s}}\n"
                   "  a: {role: client, workload: {op: getFileInfo, at: 100ms}}\n"
                   "  b: {role: client, user: b, workload: {op: getFileInfo, at: 200ms}}\n"
                   "  c: {role: client, workload: {op: getFileInfo, at: 300ms}}\n"
                   "  d: {role: client, workload: {op: getFileInfo, at: 400ms}}\n",
                   settings);
    scenario_source source = {
        .path = "order.yaml", .text = text, .catalog = catalog_extend(&additions, &heap, &problem)};
    assert_non_null(source.catalog);
    assert_passed(try_run_source(RUN_SIMULATED, source));
    const char *order = query_text("SELECT client FROM ops ORDER BY end_us");
    rpc_heap_sweep(&heap);
    return order;
}

static void a_catalogs_classes_are_chosen_by_name(void **state)
{
    assert_string_equal(finishing_order("ipc.8021.callqueue.impl: com.example.Stack"),
                        "a1, b1, c1, d1");
    assert_string_equal(finishing_order("ipc.8020.callqueue.impl: com.example.Stack"),
                        "a1, d1, c1, b1");
    assert_string_equal(finishing_order(FAIR ", ipc.8020.scheduler.impl: com.example.ByName"),
                        "a1, c1, d1, b1");
}

static void a_class_needs_a_free_name_and_a_constructor(void **state)
{
    const rpc_queue_class bad[] = {{rpc_fair_queue.name, create_stack}, {"com.example.None", NULL}};
    for (size_t i = 0; i < RPC_COUNT(bad); i++) {
        rpc_heap heap = {0};
        rpc_problem problem;
        node_catalog catalog = {.queues = (const rpc_queue_class *const[]){&bad[i], NULL}};
        assert_null(catalog_extend(&catalog, &heap, &problem));
        assert_non_null(strstr(problem.text, bad[i].name));
        rpc_heap_sweep(&heap);
    }
}

static void settings_that_do_not_fit_are_refused_at_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"ipc.scheduler.impl: Fair", "ipc.8020.scheduler.impl: Fairer"},
        {"ipc.8020.scheduler.priority.levels: 2", "ipc.8020.faircallqueue.multiplexer.weights: 1"},
        {"ipc.8020.scheduler.priority.levels: 2", "ipc.8020.decay-scheduler.thresholds: 10,20"},
        {"ipc.8020.scheduler.priority.levels: 2", "ipc.8020.faircallqueue.priority-levels: 32"},
        {"ipc.backoff.enable: true", "ipc.8020.decay-scheduler.decay-factor: 1"},
        {"ipc.backoff.enable: true", "ipc.8020.decay-scheduler.service-users: hdfs, yarn"},
        {SERVICE_PORT, "ipc.8040.callqueue.impl: Fair"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        rpc_heap heap = {0};
        rpc_problem problem;
        const char *text = rpc_format(
            &heap, "duration: 1s\nnodes: {nn: {role: namenode}}\nconf:\n  " FAIR "\n  %s\n  %s\n",
            cases[i][0], cases[i][1]);
        assert_null(scenario_load(
            &(scenario_source){.path = "q.yaml", .text = text, .catalog = &hadoop_catalog}, &heap,
            &problem));
        assert_non_null(strstr(problem.text, "q.yaml:6:"));
        assert_non_null(strstr(
            problem.text, rpc_format(&heap, "%.*s", (int)strcspn(cases[i][1], ":"), cases[i][1])));
        rpc_heap_sweep(&heap);
    }
}

/* The burst is one frame after another on one connection, and meets a queue of one. */
static void keys_name_the_simulated_port_on_both_transports(void **state)
{
    run_on(transport_of(state),
           "duration: 1500ms\n"
           "conf: {dfs.namenode.handler.count: 1, ipc.server.handler.queue.size: 1,\n"
           "       ipc.backoff.enable: true, ipc.8020.backoff.enable: false,\n"
           "       ipc.8020.callqueue.overflow.trigger.failover: true}\n"
           "nodes:\n"
           "  nn: {role: namenode, service_time: {getFileInfo: 1m}}\n"
           "  app: {role: client, threads: 3, workload: {op: getFileInfo, at: 0s}}\n");
    assert_rows("SELECT DISTINCT short(error) FROM ops", "StandbyException");
}

static void a_refresh_takes_effect_and_a_bad_one_changes_nothing(void **state)
{
    run_sim("duration: 30s\n"
            "nodes:\n"
            "  nn: {role: namenode, service_time: {getListing: 200ms}}\n"
            "  job: {role: client, threads: 100, user: looper,\n"
            "        workload: {op: getListing, think: 0s, until: 25s}}\n"
            "  light: {role: client, user: al, workload: [{op: getFileInfo, at: 8s},\n"
            "          {op: getFileInfo, at: 20s}]}\n"
            "  admin: {role: client, workload: [{op: refreshCallQueue, at: 2s},\n"
            "          {op: refreshCallQueue, at: 11s}]}\n"
            "faults:\n"
            "  - {at: 1s, do: configure, node: nn, conf: {ipc.8020.callqueue.impl: Missing}}\n"
            "  - {at: 6s, do: configure, node: nn, conf: {" FAIR "}}\n"
            "expect: [job.ops.failed == 0, ops.pending == 0, ops.retries == 0]\n");
    assert_rows("SELECT short(error) FROM ops WHERE client = 'admin1' ORDER BY start_us",
                "RuntimeException, -");
    assert_rows("SELECT end_us - start_us > 1000000 FROM ops WHERE client = 'light1' "
                "ORDER BY start_us",
                "1, 0");
}

/* Each handler of the client port is held for a minute, by a call that shares the lock. */
static void heartbeats_pass_busy_clients_on_the_service_port(void **state)
{
    for (int has_port = 0; has_port < 2; has_port++)
        run_sim("duration: 50s\n"
                "conf: {%s}\n"
                "nodes:\n"
                "  nn: {role: namenode, service_time: {getListing: 1m}}\n"
                "  dn: {role: datanode, count: 3}\n"
                "  app: {role: client, threads: 10, workload: {op: getListing, at: 5s}}\n"
                "expect: [workers.dn.stale == %d]\n",
                has_port ? SERVICE_PORT : "", has_port ? 0 : 3);
}

/* The heartbeat that hangs leaves at 0 s and the next is due within 3 s. */
static void lifelines_begin_when_a_heartbeat_is_an_interval_overdue(void **state)
{
    static const char scenario_format[] =
        "duration: %ds\n"
        "conf: {" LIFELINE_PORT ", dfs.datanode.lifeline.interval.seconds: %d}\n"
        "nodes: {nn: {role: namenode}, dn: {role: datanode}}\n"
        "faults:\n"
        "  - {when: {method: sendHeartbeat, nth: %d}, node: nn, do: hang, optional: true}\n"
        "  - {when: {method: sendLifeline, nth: %d}, node: nn, do: hang}\n";
    assert_passed(try_run(RUN_SIMULATED, scenario_format, 22, 3, 1, 2));
    assert_false(try_run(RUN_SIMULATED, scenario_format, 17, 3, 1, 2)->row.passed);
    assert_passed(try_run(RUN_SIMULATED, scenario_format, 14, 5, 1, 2));
    assert_false(try_run(RUN_SIMULATED, scenario_format, 100, 5, 1000, 1)->row.passed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_catalogs_classes_are_chosen_by_name),
        cmocka_unit_test(a_class_needs_a_free_name_and_a_constructor),
        cmocka_unit_test(settings_that_do_not_fit_are_refused_at_their_line),
        ON_BOTH_TRANSPORTS(keys_name_the_simulated_port_on_both_transports),
        cmocka_unit_test(a_refresh_takes_effect_and_a_bad_one_changes_nothing),
        cmocka_unit_test(heartbeats_pass_busy_clients_on_the_service_port),
        cmocka_unit_test(lifelines_begin_when_a_heartbeat_is_an_interval_overdue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
