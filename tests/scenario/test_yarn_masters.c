/* Applications with simulated masters, and what each fault does to them. */
#include "nodes/invariants/invariants.h"
#include "nodes/yarn/containers.h"
#include "proto/yarn_master.pb-c.h"
#include "proto/yarn_node.pb-c.h"
#include "tests/support/running.h"
#include "tests/support/yarn_calls.h"

#define QUICK_RETRIES "yarn.resourcemanager.connect.retry-interval.ms: 1000"

/* One job of four containers, on two nodes that each hold three. */
static void run_job(const char *settings, const char *faults, const char *expectations)
{
    run_sim("duration: 10m\n"
            "conf: {" QUICK_RETRIES ", yarn.nodemanager.resource.memory-mb: 3072, %s}\n"
            "nodes:\n"
            "  rm: {role: resourcemanager, count: 2}\n"
            "  nm: {role: nodemanager, count: 2}\n"
            "  app: {role: client, workload: [{op: runApplication, containers: 4,\n"
            "                                  container_time: 40s, at: 2s}]}\n"
            "faults: [%s]\n"
            "expect: [%s]\n",
            settings, faults, expectations);
}

#define UNDISTURBED "ops.ok == 1, marks.master_started == 1, marks.container_started == 4"

static void containers_wait_for_room(void **state)
{
    run_job("", "", UNDISTURBED ", ops.max < 50s");
    run_job("yarn.scheduler.minimum-allocation-mb: 1536", "",
            UNDISTURBED ", ops.max > 80s, ops.max < 95s");
}

static void a_lost_reply_to_allocate_is_replayed(void **state)
{
    run_job("", "{when: {method: allocate, nth: 2}, node: rm, do: drop-reply}",
            UNDISTURBED ", marks.allocate_replayed == 1, marks.container_allocated == 4");
}

static void lost_replies_to_register_and_finish_do_no_harm(void **state)
{
    run_job("",
            "{when: {method: registerApplicationMaster, nth: 1}, node: rm, do: drop-reply},"
            "{when: {method: finishApplicationMaster, nth: 1}, node: rm, do: drop-reply}",
            UNDISTURBED ", marks.application_finished == 1");
}

static void a_repeated_start_is_refused_and_the_container_replaced(void **state)
{
    run_job("", "{when: {method: startContainers, nth: 2}, node: nm, do: drop-reply}",
            "ops.ok == 1, marks.container_started == 5, marks.container_finished == 4");
}

static void work_outlasts_two_failovers(void **state)
{
    run_job("", "{at: 10s, do: failover, node: rm}, {at: 25s, do: failover, node: rm}",
            UNDISTURBED
            ", marks.master_resync == 2, marks.container_recovered == 8, ops.max < 50s");
}

static void a_completion_that_the_master_missed_outlasts_a_failover(void **state)
{
    run_job("",
            "{when: {method: allocate, nth: 30}, node: rm1, do: hang}, {at: 55s, do: failover, "
            "node: rm}",
            UNDISTURBED ", marks.container_recovered == 4, ops.max < 62s");
}

static void a_failed_localization_uses_up_attempts(void **state)
{
    run_job("", "{when: {method: heartbeat}, node: nm, do: throw, exception: java.io.IOException}",
            "ops.failed == 1, marks.master_started == 2, marks.application_failed == 1");
    run_job("yarn.resourcemanager.am.max-attempts: 3",
            "{when: {method: heartbeat, first: 2}, node: nm, do: throw,"
            " exception: java.io.IOException}",
            "ops.ok == 1, marks.master_started == 3");
}

static void a_silent_master_expires(void **state)
{
    run_job("yarn.am.liveness-monitor.expiry-interval-ms: 30000",
            "{when: {method: allocate, nth: 5}, node: rm, do: hang}",
            "ops.ok == 1, marks.master_expired == 1, marks.master_started == 2");
}

static void a_master_notices_containers_that_died_with_their_resourcemanager(void **state)
{
    run_sim("duration: 10m\n"
            "conf: {" QUICK_RETRIES ", yarn.nodemanager.resource.memory-mb: 1024}\n"
            "nodes:\n"
            "  rm: {role: resourcemanager, count: 2}\n"
            "  nm: {role: nodemanager}\n"
            "  late: {role: nodemanager}\n"
            "  app: {role: client, workload: [{op: runApplication, container_time: 40s, at: 2s}]}\n"
            "faults: [{at: 1s, do: pause, node: late1, for: 5s}, {at: 20s, do: crash, node: rm1},\n"
            "         {at: 20s, do: crash, node: late1, for: 20s}]\n"
            "expect: [ops.ok == 1, marks.master_started == 1, marks.container_lost == 1]\n");
}

static void a_killed_job_stops_its_containers(void **state)
{
    run_sim("duration: 2m\n"
            "nodes:\n"
            "  rm: {role: resourcemanager}\n"
            "  nm: {role: nodemanager}\n"
            "  app:\n"
            "    role: client\n"
            "    workload:\n"
            "      - at: 0s\n"
            "        steps: [{op: submitApplication, containers: 3, container_time: 1m}, "
            "getJobReport, killJob]\n"
            "faults: [{when: {method: killJob, first: 4}, node: nm, do: drop-request}]\n"
            "expect: [ops.ok == 3, marks.container_started == 3, marks.container_finished == 0]\n");
    assert_rows("SELECT method, server FROM attempts WHERE method LIKE '%Job%' AND outcome = 'ok'",
                "getJobReport nm1, killJob nm1");
}

static void jobs_run_in_a_secure_cluster(void **state)
{
    run_sim(
        "duration: 1m\n"
        "conf: {hadoop.security.authentication: kerberos, hadoop.security.authorization: true,\n"
        "       hadoop.rpc.protection: privacy}\n"
        "nodes:\n"
        "  rm: {role: resourcemanager}\n"
        "  nm: {role: nodemanager}\n"
        "  app: {role: client, workload: [{at: 0s, steps: [runApplication,\n"
        "        {op: submitApplication, containers: 1, container_time: 1h}, killJob]}]}\n"
        "expect: [ops.ok == 3, marks.attempt_failed == 0, marks.container_finished == 1]\n");
}

static void masters_leave_room_for_containers(void **state)
{
    run_sim("duration: 3m\n"
            "nodes:\n"
            "  rm: {role: resourcemanager}\n"
            "  nm: {role: nodemanager}\n"
            "  app: {role: client, count: 8, workload: [{op: runApplication, at: 0s}]}\n"
            "expect: [ops.ok == 8]\n"
            "variants:\n"
            "  deadlock:\n"
            "    set: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}\n"
            "    expect: [ops.pending == 8, marks.container_started == 0]\n");
}

#define SMALL                                                                                      \
    "nodes: {rm: {role: resourcemanager}, nm: {role: nodemanager}, client: {role: client}}"

static void the_masters_ports_demand_a_token(void **state)
{
    stepping_start(SMALL);
    assert_string_equal(stepping_refusal("rm1", RM_SCHEDULER_PORT, &application_master_protocol,
                                         "allocate",
                                         &(Yarn__AllocateRequest)YARN__ALLOCATE_REQUEST__INIT),
                        "AccessControlException");
    assert_string_equal(
        stepping_refusal("nm1", 0, &container_management_protocol, "stopContainers",
                         &(Yarn__StopContainersRequest)YARN__STOP_CONTAINERS_REQUEST__INIT),
        "AccessControlException");
}

static void a_bad_variable_refuses_the_submission(void **state)
{
    static char *const values[] = {"", "many", "-1", "10001", "1x"};
    stepping_start(SMALL);
    yarn_draft draft;
    yarn_begin_draft(&draft, 1024);
    Yarn__StringStringMap variable = YARN__STRING_STRING_MAP__INIT, *list = &variable;
    variable.key = "RPCSIM_CONTAINERS";
    draft.launch.environment = &list;
    draft.launch.n_environment = 1;
    for (size_t i = 0; i < RPC_COUNT(values); i++) {
        variable.value = values[i];
        assert_string_equal(yarn_refusal("submitApplication", &draft.request), "YarnException");
    }
}

static bool is_started_twice(invariant_watch *watch, container_key key)
{
    node *nm = stepping_node("nm1");
    int64_t before = watch->violations;
    started_once_invariant.hear(watch,
                                &(node_event){.node = nm, .name = container_name(&nm->host, key)});
    return watch->violations > before;
}

/* The watch has a clock of its own, which the test moves. */
static invariant_watch watch_starts(rpc_heap *heap)
{
    return (invariant_watch){.loop = RPC_NEW(heap, rpc_loop),
                             .heap = heap,
                             .state = rpc_alloc(heap, started_once_invariant.state_size)};
}

/* Returns how many blocks the watch held. */
static size_t end_watch(invariant_watch *watch)
{
    rpc_arena_reset(&watch->loop->arena);
    return rpc_heap_sweep(watch->heap);
}

static void a_second_start_breaks_the_invariant(void **state)
{
    stepping_start(SMALL);
    static const char *const evidence[] = {"nm1 started container_7_0001_01_000002 at 0.000000s, "
                                           "and nm1 started it again at 3600.000000s",
                                           "nm1 started container_7_0001_01_000002 again at "
                                           "7200.000000s, over an hour after its first start"};
    for (size_t i = 0; i < RPC_COUNT(evidence); i++) {
        invariant_watch watch = watch_starts(&(rpc_heap){0});
        assert_false(is_started_twice(&watch, (container_key){7, 1, 1, 2}));
        watch.loop->now_ns = (int64_t)(i + 1) * RPC_HOUR;
        assert_true(is_started_twice(&watch, (container_key){7, 1, 1, 2}));
        assert_string_equal(watch.evidence, evidence[i]);
        end_watch(&watch);
    }
}

static void every_second_start_is_caught_however_late(void **state)
{
    stepping_start(SMALL);
    for (uint64_t seed = 1; seed <= 10; seed++) {
        rpc_random random = rpc_random_stream(seed, "starts", "test");
        invariant_watch watch = watch_starts(&(rpc_heap){0});
        bool has_started[256] = {false};
        for (int step = 0; step < 1000; step++) {
            int32_t drawn = (int32_t)rpc_random_below(&random, RPC_COUNT(has_started));
            container_key key = {drawn & 1, drawn >> 1 & 1, drawn >> 2 & 1,
                                 (int64_t)(drawn >> 3 & 1) << CONTAINER_EPOCH_SHIFT | drawn >> 4};
            watch.loop->now_ns += (int64_t)rpc_random_below(&random, 20) * RPC_MINUTE;
            assert_int_equal(is_started_twice(&watch, key), has_started[drawn]);
            has_started[drawn] = true;
        }
        end_watch(&watch);
    }
}

static void names_of_any_form_are_told_apart(void **state)
{
    static const char *const names[] = {"",
                                        "c",
                                        "1",
                                        "c1",
                                        "c01",
                                        "c2",
                                        "c-1",
                                        "1c",
                                        "c10000000000000000000001",
                                        "c20000000000000000000001"};
    stepping_start(SMALL);
    invariant_watch watch = watch_starts(&(rpc_heap){0});
    for (size_t i = 0; i < 2 * RPC_COUNT(names); i++, watch.loop->now_ns += RPC_HOUR) {
        started_once_invariant.hear(&watch, &(node_event){.node = stepping_node("nm1"),
                                                          .name = names[i % RPC_COUNT(names)]});
        assert_int_equal(watch.violations, i < RPC_COUNT(names) ? 0 : i + 1 - RPC_COUNT(names));
    }
    end_watch(&watch);
}

static void old_starts_hold_no_blocks_of_their_own(void **state)
{
    stepping_start(SMALL);
    invariant_watch watch = watch_starts(&(rpc_heap){0});
    for (int64_t number = 0; number < 1000; number++, watch.loop->now_ns += RPC_HOUR)
        assert_false(is_started_twice(&watch, (container_key){7, 1, 1, number ^ 5}));
    assert_in_range(end_watch(&watch), 1, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(containers_wait_for_room),
        cmocka_unit_test(a_lost_reply_to_allocate_is_replayed),
        cmocka_unit_test(lost_replies_to_register_and_finish_do_no_harm),
        cmocka_unit_test(a_repeated_start_is_refused_and_the_container_replaced),
        cmocka_unit_test(work_outlasts_two_failovers),
        cmocka_unit_test(a_completion_that_the_master_missed_outlasts_a_failover),
        cmocka_unit_test(a_failed_localization_uses_up_attempts),
        cmocka_unit_test(a_silent_master_expires),
        cmocka_unit_test(a_master_notices_containers_that_died_with_their_resourcemanager),
        cmocka_unit_test(a_killed_job_stops_its_containers),
        cmocka_unit_test(jobs_run_in_a_secure_cluster),
        cmocka_unit_test(masters_leave_room_for_containers),
        STEPPED_TEST(the_masters_ports_demand_a_token),
        STEPPED_TEST(a_bad_variable_refuses_the_submission),
        STEPPED_TEST(a_second_start_breaks_the_invariant),
        STEPPED_TEST(every_second_start_is_caught_however_late),
        STEPPED_TEST(names_of_any_form_are_told_apart),
        STEPPED_TEST(old_starts_hold_no_blocks_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
