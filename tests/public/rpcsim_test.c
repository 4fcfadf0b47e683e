#include "tests/public/rpcsim_test.h"

#include <stdlib.h>

#include "scenarios/engine/measure.h"
#include "scenarios/engine/run.h"

struct test_cluster {
    rpc_heap heap;
    const scenario *plan;
    run_options options;
    store *results;
    run *run; /* NULL before the start and after the end */
    run_result result;
};

static _Noreturn void give_up(const char *why)
{
    fail_msg("%s", why);
    abort(); /* cmocka does not declare that it never returns */
}

static live_cluster *running(test_cluster *self)
{
    if (!self->run)
        give_up("the run has ended");
    return run_cluster(self->run);
}

test_cluster *test_cluster_start(void **state, const node_catalog *additions, const char *yaml)
{
    test_cluster *self = *state ? NULL : calloc(1, sizeof *self);
    if (!self)
        give_up("a test has one cluster, and it needs the test's state");
    *state = self;
    rpc_problem problem;
    scenario_source source = {.path = "test.yaml",
                              .text = yaml,
                              .catalog = catalog_extend(additions, &self->heap, &problem),
                              .is_for_serving = true};
    self->plan = source.catalog ? scenario_load(&source, &self->heap, &problem) : NULL;
    if (self->plan && self->plan->next_variant)
        give_up("a test's cluster cannot have `variants`");
    self->results = self->plan ? store_open_stage(&problem) : NULL;
    self->options = (run_options){
        .log = stderr, .log_level = getenv("RPCSIM_TEST_LOG") ? RPC_LOG_DEBUG : RPC_LOG_OFF};
    if (self->results)
        self->run = run_begin(self->plan, &self->options, self->results, &self->heap, &problem);
    if (!self->run)
        give_up(problem.text);
    run_start_script(self->run);
    return self;
}

void test_cluster_step(test_cluster *self, int64_t span_ns)
{
    const rpc_loop *loop = running(self)->network->loop;
    if (span_ns < 0 || span_ns > self->plan->duration_ns - loop->now_ns)
        give_up("a step must go forwards, and end within the scenario's `duration`");
    run_until(self->run, loop->now_ns + span_ns);
    if (loop->stopped)
        give_up(loop->problem.text);
}

void test_cluster_fault(test_cluster *self, const char *yaml)
{
    running(self);
    rpc_problem problem;
    const fault *spec =
        scenario_load_fault(self->plan, self->plan->catalog, yaml, &self->heap, &problem);
    if (!spec)
        give_up(problem.text);
    sim_injector_add(run_injector(self->run), spec, NULL, NULL);
    /* The events of an instant run only once the clock is asked to pass it. */
    test_cluster_step(self, 1);
}

node *test_cluster_node(test_cluster *self, const char *name)
{
    const node_cluster *cluster = &running(self)->nodes;
    for (uint32_t i = 0; i < cluster->layout->node_count; i++)
        if (strcmp(cluster->nodes[i].host.name, name) == 0)
            return &cluster->nodes[i];
    give_up(rpc_format(&self->heap, "no node is named `%s`", name));
}

static bool end_run(test_cluster *self, rpc_problem *problem)
{
    /* A run that is stopped lasted until now, and not for its `duration`. */
    running(self)->network->loop->stopped = true;
    run *ending = self->run;
    self->run = NULL;
    return run_end(ending, &self->result, problem);
}

const run_result *test_cluster_end(test_cluster *self)
{
    rpc_problem problem;
    if (!end_run(self, &problem))
        give_up(problem.text);
    return &self->result;
}

store_check test_cluster_measure(test_cluster *self, const char *yaml)
{
    rpc_problem problem;
    const expectation *expected =
        scenario_load_expectation(self->plan, yaml, &self->heap, &problem);
    if (!expected)
        give_up(problem.text);
    if (!self->run)
        return measure_expectation(expected, self->results, &self->heap);
    if (expected->metric == METRIC_OPS_PENDING || expected->metric == METRIC_VIOLATIONS)
        give_up("this metric is known only when the run ends; call test_cluster_end first");
    recording_write_totals(running(self)->recording);
    store_check check = measure_expectation(expected, self->results, &self->heap);
    store_forget_totals(self->results);
    return check;
}

void assert_metric_at(test_cluster *self, const char *yaml, const char *file, int line)
{
    store_check check = test_cluster_measure(self, yaml);
    if (check.passed)
        return;
    print_error("%s does not hold: measured %s\n", check.name, check.measured);
    _fail(file, line);
}

static bool ends_well(test_cluster *self)
{
    rpc_problem problem;
    if (!end_run(self, &problem)) {
        print_error("%s\n", problem.text);
        return false;
    }
    for (const run_failure *each = self->result.failures; each; each = each->next)
        print_error("%s: %s\n", each->name, each->measured);
    return self->result.row.passed;
}

int test_cluster_teardown(void **state)
{
    test_cluster *self = *state;
    if (!self)
        return 0;
    bool passed = !self->run || ends_well(self);
    store_close(self->results);
    rpc_heap_sweep(&self->heap);
    free(self);
    *state = NULL;
    return !passed;
}
