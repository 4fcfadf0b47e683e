/* Poisson arrivals, mixes and drawn service times: their statistics, and their independence. */
#include <stdlib.h>
#include <string.h>

#include "rpc/distribution.h"
#include "tests/support/running.h"

#define ARRIVALS "SELECT count(*), sum(start_us), sum(start_us * (op = 'msync')) FROM ops"

static void run_line(const char *namenode, int threads, const char *line, const char *faults)
{
    run_sim("duration: 21s\nnetwork: {latency: 0s}\nfaults: [%s]\nnodes:\n"
            "  nn: {role: namenode, %s}\n"
            "  app: {role: client, threads: %d, workload: [{%s, until: 20s}]}",
            faults, namenode, threads, line);
}

static void exponential_draws_have_its_mean_and_tail(void **state)
{
    (void)state;
    /* Of 100,000 draws, those longer than k / 2 means: e^(-k / 2). */
    static const int64_t expected[] = {100000, 60653, 36788, 22313, 13534, 8208, 4979, 3020};
    for (uint64_t seed = 1; seed <= 3; seed++) {
        rpc_random random = rpc_random_stream(seed, "test", "");
        int64_t longer[RPC_COUNT(expected)] = {0}, sum_ns = 0;
        for (int i = 0; i < 100000; i++) {
            int64_t drawn_ns = rpc_exponential_ns(&random, RPC_MS);
            sum_ns += drawn_ns;
            for (size_t k = 0; k < RPC_COUNT(expected); k++)
                longer[k] += drawn_ns >= (int64_t)k * RPC_MS / 2;
        }
        assert_in_range(sum_ns / 100000, 987 * RPC_US, 1013 * RPC_US);
        for (size_t k = 0; k < RPC_COUNT(expected); k++)
            assert_in_range(longer[k], expected[k] - 600, expected[k] + 600);
    }
}

static void a_table_gives_its_percentiles(void **state)
{
    (void)state;
    run_line("service_time: p0=1ms p50=2ms p90=2ms p100=12ms", 1, "op: msync, every: 20ms", "");
    assert_between("SELECT count(*) FROM ops WHERE service_us < 2000", 440, 560);
    assert_between("SELECT count(*) FROM ops WHERE service_us > 2000", 65, 135);
    assert_between("SELECT min(service_us) FROM ops", 1000, 1020);
    assert_between("SELECT max(service_us) FROM ops", 11000, 12000);
    run_line("service_time: {msync: Uniform 1ms .. 3 ms}", 1, "op: msync, every: 20ms", "");
    assert_between("SELECT avg(service_us) FROM ops", 1930, 2070);
    const rpc_percentile table[] = {{0, 1000}, {500000, 2000}, {RPC_PPM, 12000}};
    assert_int_equal(rpc_distribution_of(table, RPC_COUNT(table)).mean_ns, 4250);
}

/* M/M/1 at half its capacity takes twice the service time, and M/D/1 one and a half times. */
static void one_handler_agrees_with_queueing_theory(void **state)
{
    (void)state;
    run_line("service_time: exponential 1ms, conf: {dfs.namenode.handler.count: 1}", 50,
             "op: msync, rate: 500/s", "");
    assert_between("SELECT count(*) FROM ops", 9650, 10350);
    assert_between("SELECT avg(end_us - start_us) FROM ops", 1800, 2200);
    assert_rows("SELECT max(wait_us) FROM ops", "0");
    run_line("service_time: 1ms", 1, "op: msync, rate: 30000/m", "");
    assert_between("SELECT avg(end_us - start_us) FROM ops", 1420, 1580);
}

static void a_mix_follows_its_weights(void **state)
{
    (void)state;
    run_line("", 4, "mix: {getFileInfo: 70, rename: 20, delete: 10}, rate: 100/s", "");
    assert_between("SELECT count(*) FROM ops WHERE op = 'getFileInfo'", 1270, 1530);
    assert_between("SELECT count(*) FROM ops WHERE op = 'rename'", 330, 470);
    assert_between("SELECT count(*) FROM ops WHERE op = 'delete'", 150, 250);
    assert_rows("SELECT DISTINCT outcome FROM ops", "ok");
    run_line("", 1, "mix: [{op: mkdirs, path: /a, weight: 3}, msync], every: 20ms", "");
    assert_between("SELECT count(*) FROM ops WHERE op = 'mkdirs'", 700, 800);
    assert_rows("SELECT count(*) FROM ops", "1000");
}

static void arrivals_do_not_depend_on_the_server_or_the_threads(void **state)
{
    (void)state;
    const char *line = "mix: {msync: 1, getFileInfo: 1}, rate: 20/s";
    run_line("", 1, line, "");
    char *healthy = strdup(query_text(ARRIVALS));
    run_line("service_time: exponential 30ms", 7, line, "{at: 10s, do: pause, node: nn}");
    assert_at_least("SELECT count(*) FROM ops WHERE outcome = 'pending'", 150);
    assert_rows(ARRIVALS, healthy);
    free(healthy);
}

static void a_rate_is_for_the_whole_group_and_resumes_after_a_crash(void **state)
{
    (void)state;
    run_sim("duration: 10s\nfaults: [{at: 2s, do: crash, node: app, for: 3s}]\nnodes:\n"
            "  nn: {role: namenode}\n"
            "  app: {role: client, count: 5, workload: [{op: msync, rate: 100/s}]}");
    assert_between("SELECT count(*) FROM ops", 610, 790);
    assert_rows("SELECT count(*) FROM ops WHERE start_us BETWEEN 2e6 AND 5e6", "0");
    assert_rows("SELECT count(*) - count(DISTINCT start_us) < 3 FROM ops", "1");
}

static void mistakes_are_refused_with_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"exponential 2", "op: msync, at: 0s", "unit"},
        {"normal 2ms", "op: msync, at: 0s", "is not a service time"},
        {"uniform 3ms", "op: msync, at: 0s", "takes a range"},
        {"uniform 3ms..1ms", "op: msync, at: 0s", "ends before it starts"},
        {"p50=1ms p99=2ms", "op: msync, at: 0s", "from p0"},
        {"p0=2ms p100=1ms", "op: msync, at: 0s", "p100 does not"},
        {"1ms", "op: msync, rate: 200", "such as 200/s"},
        {"1ms", "op: msync, rate: 0/s", "above 0"},
        {"1ms", "op: msync, rate: 2000/ms", "at most 1000000/s"},
        {"1ms", "op: msync, rate: 1/s, every: 1s", "both `every` and `rate`"},
        {"1ms", "mix: {msync: 0}, rate: 1/s", "weight is above 0"},
        {"1ms", "mix: {mkdir: 1}, rate: 1/s", "did you mean `mkdirs`"},
        {"1ms", "steps: [{op: msync, weight: 2}], rate: 1/s", "is for the ops of a `mix`"},
        {"1ms", "op: msync, at: 0s, speed: 2", "a line with `audit_log`"},
    };
    for (size_t i = 0; i < RPC_COUNT(cases); i++) {
        rpc_heap heap = {0};
        rpc_problem problem;
        scenario_source source = {
            .path = "s.yaml",
            .text = rpc_format(&heap,
                               "duration: 1s\nnodes: {nn: {role: namenode, service_time: %s},\n"
                               "  app: {role: client, workload: {%s}}}",
                               cases[i][0], cases[i][1]),
            .catalog = &hadoop_catalog};
        assert_null(scenario_load(&source, &heap, &problem));
        if (!strstr(problem.text, cases[i][2]))
            fail_msg("%s", problem.text);
        rpc_heap_sweep(&heap);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exponential_draws_have_its_mean_and_tail),
        cmocka_unit_test(a_table_gives_its_percentiles),
        cmocka_unit_test(one_handler_agrees_with_queueing_theory),
        cmocka_unit_test(a_mix_follows_its_weights),
        cmocka_unit_test(mistakes_are_refused_with_their_cause),
        cmocka_unit_test(arrivals_do_not_depend_on_the_server_or_the_threads),
        cmocka_unit_test(a_rate_is_for_the_whole_group_and_resumes_after_a_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
