/* Runs one scenario once, judges it, and publishes it to the store. */
#ifndef SCENARIOS_ENGINE_RUN_H
#define SCENARIOS_ENGINE_RUN_H

#include <stdio.h>

#include "scenarios/engine/cluster.h"
#include "scenarios/engine/result.h"
#include "scenarios/engine/scenario.h"

typedef enum run_transport {
    RUN_SIMULATED,
    RUN_OVER_TCP,
} run_transport;

/* "sim" or "tcp". */
const char *run_transport_name(run_transport transport);

typedef struct run_options {
    run_transport transport;
    rpc_log_level log_level;
    FILE *log;
    const char *superuser; /* NULL: hdfs */

    /* Optional. Called as time passes, some hundreds of times in a run. */
    void (*progress)(void *context, int64_t now_ns, int64_t duration_ns);
    void *context;
    /* Optional. Points to the run's clock while it has one, for a signal handler to read. */
    const int64_t *volatile *clock_ns;
    const store_varied *varied; /* stored with the run */
    size_t varied_count;
    bool traces;              /* stores every message */
    const char *capture_path; /* in simulation, where to write the packets; or NULL */

    /* These are for run_scenario, in simulation. */
    bool checks_determinism; /* runs twice, and adds the check `deterministic` */
    bool breaks;             /* raises SIGTRAP just before `break_at_ns` */
    int64_t break_at_ns;
} run_options;

/* A monotonic clock. */
int64_t run_wall_us(void);

/* The parts of a run's row that are known before it runs. They are borrowed from the plan. */
store_run run_row(const scenario *plan, run_transport transport);

/* Whether the scenario can run on this transport at all. */
bool run_is_possible(const scenario *plan, run_transport transport, rpc_problem *problem);

/* False if the run could not be made or stored; a run that fails its checks gives true. What
 * `result` points to lives on `heap`. */
bool run_scenario(const scenario *plan, const run_options *options, store *results, rpc_heap *heap,
                  run_result *result, rpc_problem *problem);

/* The same in steps, for a run whose end is not known in advance. */
typedef struct run run;

/* Builds the cluster and starts all but its clients. The arguments are borrowed until run_end.
 * The run and its result live on `heap`. */
run *run_begin(const scenario *plan, const run_options *options, store *results, rpc_heap *heap,
               rpc_problem *problem);
/* Starts the clients and arms the faults. The scenario's times count from here. */
void run_start_script(run *self);
/* Returns early if the loop is stopped. */
void run_until(run *self, int64_t until_ns);
/* Shuts the cluster down, and judges and publishes the run. */
bool run_end(run *self, run_result *result, rpc_problem *problem);

/* Lent until run_end. */
live_cluster *run_cluster(run *self);
sim_injector *run_injector(run *self);
outside *run_outside(run *self); /* NULL in simulation */

#endif
