#include "jobs.h"
#include "tests/public/rpcsim_test.h"

static const char one_job[] = "nodes:\n"
                              "  boss: {role: scheduler}\n"
                              "  run: {role: runner, count: 2}\n"
                              "  app: {role: client, workload: {op: submit, at: 0.5s}}\n";

static const job *first_job(test_cluster *cluster)
{
    const job_queue *queue = test_cluster_node(cluster, "boss1")->durable;
    assert_int_equal(queue->count, 1);
    return queue->jobs;
}

static void a_dead_runners_job_goes_to_another(void **state)
{
    test_cluster *cluster = test_cluster_start(state, &jobs_catalog, one_job);
    test_cluster_step(cluster, 2 * RPC_SECOND);
    assert_string_equal(first_job(cluster)->owner, "run2");
    test_cluster_fault(cluster, "{do: crash, node: run2}");
    test_cluster_step(cluster, 15 * RPC_SECOND);
    assert_metric(cluster, "workers.run.dead == 1");
    assert_string_equal(first_job(cluster)->owner, "run1");
    assert_true(first_job(cluster)->committed);
}

static void a_job_outlives_the_scheduler_and_its_runner(void **state)
{
    test_cluster *cluster = test_cluster_start(state, &jobs_catalog, one_job);
    test_cluster_step(cluster, 2 * RPC_SECOND);
    test_cluster_fault(cluster, "{do: crash, node: run2}");
    test_cluster_fault(cluster, "{do: crash, node: boss, for: 3s}");
    assert_null(test_cluster_node(cluster, "boss1")->state);
    test_cluster_step(cluster, 20 * RPC_SECOND);
    assert_true(first_job(cluster)->committed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CLUSTER_TEST(a_dead_runners_job_goes_to_another),
                                       CLUSTER_TEST(a_job_outlives_the_scheduler_and_its_runner)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
