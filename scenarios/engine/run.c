#include "scenarios/engine/run.h"

#include <inttypes.h>
#include <time.h>

#include "scenarios/engine/cluster.h"
#include "scenarios/engine/measure.h"

#define DEFAULT_LATENCY_NS (250 * RPC_US)
#define DEFAULT_JITTER_NS (50 * RPC_US)

enum {
    MAX_SAMPLES = 600
};

typedef struct run {
    const scenario *plan;
    const run_options *options;
    store *results;
    rpc_heap *result_heap;
    run_result *result;
    run_failure **failures_end;
    rpc_heap heap;
    rpc_loop *loop;
    live_cluster cluster;
} run;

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
    return true;
}

static int64_t wall_us(void)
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

typedef struct settings_scope {
    store *results;
    const char *group;
} settings_scope;

/* A group's rows leave out the defaults, which the scenario's rows give. */
static void add_setting(void *context, const char *key, const char *value, bool is_default)
{
    const settings_scope *scope = context;
    if (!scope->group || !is_default)
        store_add_setting(scope->results, &(store_setting){scope->group, key, value, is_default});
}

static void add_settings(run *self)
{
    const node_layout *layout = &self->plan->layout;
    conf_each(layout->conf, add_setting, &(settings_scope){self->results, NULL});
    for (const node_group *group = layout->groups; group; group = group->next)
        if (group->conf != layout->conf && !group->owner)
            conf_each(group->conf, add_setting, &(settings_scope){self->results, group->name});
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
    int64_t unit_ns = duration_ns <= 30 * RPC_SECOND ? 100 * RPC_MS : RPC_SECOND;
    return ((duration_ns - 1) / (MAX_SAMPLES * unit_ns) + 1) * unit_ns;
}

static void let_time_pass(run *self)
{
    int64_t duration_ns = self->plan->duration_ns;
    int64_t interval_ns = sample_interval_ns(duration_ns);
    for (int64_t began_ns = 0; began_ns < duration_ns && !self->loop->stopped;
         began_ns += interval_ns) {
        sim_network_run(self->cluster.network, RPC_MIN(began_ns + interval_ns, duration_ns));
        recording_sample(self->cluster.recording, began_ns);
        if (self->options->progress)
            self->options->progress(self->options->context, self->loop->now_ns, duration_ns);
    }
}

static void check_faults_fired(run *self, const sim_injector *injector)
{
    for (size_t i = 0; i < self->plan->fault_count; i++) {
        const fault *spec = &self->plan->faults[i];
        const char *why = sim_injector_why_unfired(injector, i);
        if (!spec->optional)
            add_check(self,
                      (store_check){rpc_format(&self->heap, "fault fired: %s", spec->name),
                                    why ? rpc_format(&self->heap, "never: %s", why) : "yes", !why});
    }
}

static void simulate(run *self)
{
    live_cluster *cluster = &self->cluster;
    cluster->nodes.uses_default_service_times = self->options->transport == RUN_SIMULATED;
    cluster->nodes.stores_bytes = self->options->transport == RUN_OVER_TCP;
    cluster->recording = recording_start(&self->heap, self->loop, &cluster->nodes, self->results,
                                         self->options->log);
    /* Before the nodes, so that a fault at time 0 comes before all that they do. */
    sim_injector *injector = sim_injector_create(cluster->network, &cluster->levers,
                                                 self->plan->faults, self->plan->fault_count);
    cluster_start(cluster);
    let_time_pass(self);

    self->result->row.digest =
        rpc_format(self->result_heap, "%016" PRIx64, cluster->network->digest);
    self->result->row.rpcs = (int64_t)self->loop->replies;
    check_faults_fired(self, injector);
    sim_injector_destroy(injector);
    recording_write_totals(cluster->recording);
    const node *leaker = cluster_shut_down(cluster);
    if (leaker)
        add_check(self,
                  (store_check){"clean shutdown",
                                rpc_format(&self->heap, "%s left memory, timers or streams behind",
                                           leaker->host.name),
                                false});
    recording_finish(cluster->recording);
}

static bool execute(run *self, rpc_problem *problem)
{
    self->loop = rpc_loop_create(&self->heap, self->plan->seed);
    self->loop->log_level = self->options->log_level;
    sim_network *network = create_network(self, &self->loop->problem);
    if (network && cluster_build(&self->cluster, &self->heap, &self->plan->layout, network,
                                 &self->loop->problem))
        simulate(self);
    if (network)
        sim_network_destroy(network);
    *problem = self->loop->problem;
    rpc_loop_destroy(self->loop);
    rpc_heap_sweep(&self->heap);
    return problem->status == RPC_EXIT_OK;
}

bool run_scenario(const scenario *plan, const run_options *options, store *results, rpc_heap *heap,
                  run_result *result, rpc_problem *problem)
{
    int64_t began_us = wall_us();
    *result = (run_result){
        .row =
            {
                .scenario = plan->name,
                .seed = plan->seed,
                .transport = run_transport_name(options->transport),
                .resolved = plan->resolved,
                .version = RPCSIM_VERSION,
                .duration_us = plan->duration_ns / RPC_US,
            },
    };
    run self = {.plan = plan,
                .options = options,
                .results = results,
                .result_heap = heap,
                .result = result,
                .failures_end = &result->failures};
    store_begin(results);
    add_settings(&self);
    if (!run_is_possible(plan, options->transport, problem) || !execute(&self, problem))
        return false;
    store_set_run(results, &result->row);
    for (size_t i = 0; i < plan->expectation_count; i++)
        add_check(&self, measure_expectation(&plan->expectations[i], results, heap));
    result->row.passed = !result->failures;
    result->row.wall_us = wall_us() - began_us;
    store_set_run(results, &result->row);
    return store_publish(results, &result->run_id, problem);
}
