#include "scenarios/engine/run.h"

#include <inttypes.h>
#include <signal.h>
#include <time.h>

#include "reports/report.h"
#include "scenarios/engine/assumptions.h"
#include "scenarios/engine/measure.h"
#include "scenarios/engine/rehearsal.h"
#include "scenarios/engine/traffic/traffic.h"

#define DEFAULT_LATENCY_NS (250 * RPC_US)
#define DEFAULT_JITTER_NS (50 * RPC_US)

enum {
    MAX_SAMPLES = 600
};

struct run {
    const scenario *plan;
    const run_options *options;
    store *results;
    rpc_heap *result_heap;
    run_failure **failures_end;
    run_fault **faults_end;
    rehearsal *earlier; /* the run that this one must equal, or NULL */
    rpc_heap heap;
    rpc_loop *loop;
    live_cluster cluster;
    sim_injector *injector;
    outside *outside; /* NULL in simulation */
    traffic *traffic; /* or NULL */
    int64_t began_us;
    int64_t sample_began_ns;
};

const char *run_transport_name(run_transport transport)
{
    return transport == RUN_OVER_TCP ? "tcp" : "sim";
}

bool run_is_possible(const scenario *plan, run_transport transport, rpc_problem *problem)
{
    if (plan->outside_place && transport != RUN_OVER_TCP)
        return rpc_fail(problem, RPC_EXIT_INPUT,
                        "%s: `address` names an outside server, which needs --transport tcp",
                        plan->outside_place);
    if (plan->why_not_over_tcp && transport == RUN_OVER_TCP)
        return rpc_fail(problem, RPC_EXIT_INPUT, "%s", plan->why_not_over_tcp);
    return true;
}

int64_t run_wall_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void add_check(run *self, store_check check)
{
    store_add_check(self->results, &check);
    if (check.passed)
        return;
    run_failure *failure = RPC_NEW(self->result_heap, run_failure);
    *failure = (run_failure){NULL, rpc_copy_text(self->result_heap, check.name),
                             rpc_copy_text(self->result_heap, check.measured)};
    *self->failures_end = failure;
    self->failures_end = &failure->next;
}

static sim_network *create_network(run *self, rpc_problem *problem)
{
    const scenario *plan = self->plan;
    bool is_simulated = self->options->transport == RUN_SIMULATED;
    uint32_t hosts = plan->layout.node_count;
    sim_network *network = is_simulated ? sim_network_simulated(self->loop, hosts)
                                        : sim_network_over_tcp(self->loop, hosts, problem);
    if (!network)
        return NULL;
    bool by_default = is_simulated && plan->latency_ns < 0;
    network->links.latency_ns = by_default ? DEFAULT_LATENCY_NS : RPC_MAX(plan->latency_ns, 0);
    network->links.jitter_ns =
        by_default && plan->jitter_ns < 0 ? DEFAULT_JITTER_NS : RPC_MAX(plan->jitter_ns, 0);
    return network;
}

/* A round number that gives at most MAX_SAMPLES points. */
static int64_t sample_interval_ns(int64_t duration_ns)
{
    if (duration_ns == RPC_NEVER)
        return RPC_SECOND;
    int64_t unit_ns = duration_ns <= 30 * RPC_SECOND ? 100 * RPC_MS : RPC_SECOND;
    return ((duration_ns - 1) / (MAX_SAMPLES * unit_ns) + 1) * unit_ns;
}

void run_until(run *self, int64_t until_ns)
{
    rpc_loop *loop = self->loop;
    int64_t interval_ns = sample_interval_ns(self->plan->duration_ns);
    do {
        int64_t sample_ends_ns = self->sample_began_ns + interval_ns;
        sim_network_run(self->cluster.network, RPC_MIN(sample_ends_ns, until_ns));
        if (loop->now_ns < sample_ends_ns)
            continue;
        recording_sample(self->cluster.recording, self->sample_began_ns);
        self->sample_began_ns = sample_ends_ns;
        if (self->options->progress)
            self->options->progress(self->options->context, loop->now_ns, until_ns);
    } while (!loop->stopped && loop->now_ns < until_ns);
}

static bool release(run *self, sim_network *network, rpc_problem *problem)
{
    if (network)
        sim_network_destroy(network);
    traffic_finish(self->traffic, &self->loop->problem);
    *problem = self->loop->problem;
    if (self->options->clock_ns)
        *self->options->clock_ns = NULL;
    rpc_loop_destroy(self->loop);
    rpc_heap_sweep(&self->heap);
    return problem->status == RPC_EXIT_OK;
}

static bool watch_traffic(run *self, sim_network *network)
{
    const run_options *options = self->options;
    if (!options->traces && !options->capture_path)
        return true;
    self->traffic = traffic_watch(&self->heap, network, options->traces ? self->results : NULL,
                                  options->capture_path, &self->loop->problem);
    return self->traffic;
}

run *run_begin(const scenario *plan, const run_options *options, store *results, rpc_heap *heap,
               rpc_problem *problem)
{
    if (!run_is_possible(plan, options->transport, problem))
        return NULL;
    run *self = RPC_NEW(heap, run);
    *self = (run){.plan = plan,
                  .options = options,
                  .results = results,
                  .result_heap = heap,
                  .began_us = run_wall_us()};
    self->loop = rpc_loop_create(&self->heap, plan->seed);
    self->loop->log_level = options->log_level;
    if (options->clock_ns)
        *options->clock_ns = &self->loop->now_ns;
    live_cluster *cluster = &self->cluster;
    sim_network *network = create_network(self, &self->loop->problem);
    if (!network || !watch_traffic(self, network) ||
        !cluster_build(cluster, &self->heap, &plan->layout, network, &self->loop->problem)) {
        release(self, network, problem);
        return NULL;
    }
    store_begin(results);
    assumptions_stage(results, &plan->layout, options->transport == RUN_SIMULATED);
    for (size_t i = 0; i < options->varied_count; i++)
        store_add_varied(results, &options->varied[i]);
    cluster->nodes.is_simulated = options->transport == RUN_SIMULATED;
    cluster->nodes.uses_default_service_times = options->transport == RUN_SIMULATED;
    cluster->nodes.stores_bytes = options->transport == RUN_OVER_TCP;
    cluster->nodes.superuser = options->superuser ? options->superuser : "hdfs";
    cluster->recording =
        recording_start(&self->heap, self->loop, &cluster->nodes, results, options->log);
    watchers_start(
        recording_watchers(cluster->recording), plan->catalog->invariants,
        (invariant_watch){.cluster = &cluster->nodes, .loop = self->loop, .heap = &self->heap});
    if (options->transport == RUN_OVER_TCP)
        self->outside = recording_watch_outside(cluster->recording, network, &cluster->nodes);
    self->injector = sim_injector_create(network, &cluster->levers);
    cluster_start(cluster, false);
    return self;
}

void run_start_script(run *self)
{
    self->cluster.nodes.origin_ns = self->loop->now_ns;
    /* Before the clients, so that a fault comes before an op that is due at the same time. */
    for (size_t i = 0; i < self->plan->fault_count; i++)
        sim_injector_add(self->injector, &self->plan->faults[i], NULL, NULL);
    cluster_start(&self->cluster, true);
}

live_cluster *run_cluster(run *self)
{
    return &self->cluster;
}

sim_injector *run_injector(run *self)
{
    return self->injector;
}

outside *run_outside(run *self)
{
    return self->outside;
}

/* A rule with too little evidence is no check at all. */
static void check_outside(run *self, verdict *given)
{
    *given = outside_verdict(self->outside);
    outside_finish(self->outside);
    for (verdict_rule rule = 0; rule < RULE_COUNT; rule++) {
        const verdict_finding *finding = &given->findings[rule];
        bool passed = finding->result == VERDICT_PASSED;
        if (finding->result == VERDICT_INCONCLUSIVE)
            continue;
        const char *name = rpc_format(&self->heap, "verdict: %s", verdict_rule_name(rule));
        add_check(self, (store_check){name, passed ? "passed" : finding->evidence, passed});
        if (!passed && finding->op_id > 0)
            store_add_proof(self->results,
                            &(store_proof){.check_name = name, .op_id = finding->op_id});
    }
}

static void check_fired(void *context, const fault *spec, const char *why)
{
    run *self = context;
    run_fault *noted = RPC_NEW(self->result_heap, run_fault);
    *noted = (run_fault){NULL, spec, !why};
    *self->faults_end = noted;
    self->faults_end = &noted->next;
    if (!spec->optional)
        add_check(self,
                  (store_check){rpc_format(&self->heap, "fault fired: %s", spec->name),
                                why ? rpc_format(&self->heap, "never: %s", why) : "yes", !why});
}

static void check_invariant(void *self, store_check check)
{
    add_check(self, check);
}

static void shut_down(run *self)
{
    live_cluster *cluster = &self->cluster;
    if (self->sample_began_ns < RPC_MIN(self->loop->now_ns, self->plan->duration_ns))
        recording_sample(cluster->recording, self->sample_began_ns);
    sim_injector_each_fault(self->injector, check_fired, self);
    sim_injector_destroy(self->injector);
    recording_write_totals(cluster->recording);
    watchers_judge(recording_watchers(cluster->recording), self->plan, self->results,
                   check_invariant, self);
    const node *leaker = cluster_shut_down(cluster);
    if (leaker)
        add_check(self,
                  (store_check){"clean shutdown",
                                rpc_format(&self->heap, "%s left memory, timers or streams behind",
                                           leaker->host.name),
                                false});
    recording_finish(cluster->recording);
}

store_run run_row(const scenario *plan, run_transport transport)
{
    return (store_run){.scenario = plan->name,
                       .seed = plan->seed,
                       .transport = run_transport_name(transport),
                       .digest = "",
                       .resolved = plan->resolved,
                       .version = RPCSIM_VERSION,
                       .path = plan->full_path,
                       .variant = plan->variant};
}

bool run_end(run *self, run_result *result, rpc_problem *problem)
{
    const scenario *plan = self->plan;
    rpc_loop *loop = self->loop;
    *result = (run_result){.row = run_row(plan, self->options->transport)};
    result->row.digest =
        rpc_format(self->result_heap, "%016" PRIx64, self->cluster.network->digest);
    result->row.rpcs = (int64_t)loop->replies;
    result->row.duration_us = (loop->stopped ? loop->now_ns : plan->duration_ns) / RPC_US;
    self->faults_end = &result->faults;
    self->failures_end = &result->failures;
    if (self->cluster.network->stood_still)
        add_check(self,
                  (store_check){"time advances",
                                rpc_format(&self->heap,
                                           "stuck at %s: something repeats with no pause. Give "
                                           "`network` a `latency`, or the servers a `service_time`",
                                           report_duration(result->row.duration_us).text),
                                false});
    if (self->outside)
        check_outside(self, &result->verdict);
    shut_down(self);
    if (!release(self, self->cluster.network, problem)) {
        rpc_problem cause = *problem;
        return cause.status == RPC_EXIT_INPUT && self->options->transport == RUN_SIMULATED &&
               rpc_fail(problem, cause.status, "%s: seed %" PRIu64 ": %s", plan->path, plan->seed,
                        cause.text);
    }
    store_set_run(self->results, &result->row);
    for (size_t i = 0; i < plan->expectation_count; i++)
        if (plan->expectations[i].metric != METRIC_VIOLATIONS)
            add_check(self, measure_expectation(&plan->expectations[i], self->results,
                                                self->result_heap));
    if (self->earlier) {
        const char *difference = rehearsal_difference(self->earlier);
        add_check(self,
                  (store_check){"deterministic", difference ? difference : "yes", !difference});
    }
    result->row.passed = !result->failures;
    result->row.wall_us = run_wall_us() - self->began_us;
    store_set_run(self->results, &result->row);
    return store_publish(self->results, &result->run_id, problem);
}

/* A debugger stops at a signal even if it is ignored. Without one, the run goes on. */
static void stop_for_debugger(void)
{
    struct sigaction usual;
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = SIG_IGN}, &usual);
    raise(SIGTRAP);
    sigaction(SIGTRAP, &usual, NULL);
}

static bool play(run *self, run_result *result, rpc_problem *problem)
{
    run_start_script(self);
    if (self->options->breaks) {
        if (self->options->break_at_ns > 0)
            run_until(self, self->options->break_at_ns - 1);
        stop_for_debugger();
    }
    run_until(self, self->plan->duration_ns);
    return run_end(self, result, problem);
}

/* A first run that is neither logged nor stored. NULL if it could not be made. */
static rehearsal *rehearse(const scenario *plan, run_options options, rpc_heap *heap,
                           rpc_problem *problem)
{
    options.log_level = RPC_LOG_OFF;
    options.breaks = options.traces = false;
    options.capture_path = NULL;
    store *stage = store_open_stage(problem);
    run *self = stage ? run_begin(plan, &options, stage, heap, problem) : NULL;
    rehearsal *events = rehearsal_create(heap);
    if (self)
        rehearsal_watch(events, self->cluster.network);
    bool worked = self && play(self, &(run_result){0}, problem);
    store_close(stage);
    return worked ? events : NULL;
}

bool run_scenario(const scenario *plan, const run_options *options, store *results, rpc_heap *heap,
                  run_result *result, rpc_problem *problem)
{
    rehearsal *earlier =
        options->checks_determinism ? rehearse(plan, *options, heap, problem) : NULL;
    if (options->checks_determinism && !earlier)
        return false;
    run *self = run_begin(plan, options, results, heap, problem);
    if (!self)
        return false;
    self->earlier = earlier;
    if (earlier)
        rehearsal_watch(earlier, self->cluster.network);
    return play(self, result, problem);
}
