/* Many runs in worker processes. Task `i` of a sweep is always the same run, and outcomes are
 * published in that order, so nothing depends on how many workers there are. */
#ifndef CLI_SWEEP_SWEEP_H
#define CLI_SWEEP_SWEEP_H

#include <stdatomic.h>

#include "cli/cli.h"

typedef struct sweep {
    scenario_set set;
    run_options options;
    const char *database;
    const char *junit; /* or NULL */
    bool as_json;
    uint64_t first_seed;
    uint64_t seed_count; /* 0: each scenario runs with its own seed, and keeps its detail */
    uint64_t shard;      /* from 0 */
    uint64_t shard_count;
    uint64_t jobs;
    uint64_t watchdog_s; /* 0: none */
} sweep;

/* Returns the exit status. */
int sweep_run(const sweep *asked, store *results);

/* task.c */

uint64_t sweep_task_count(const sweep *asked);
/* Which of the set's scenarios a task runs. */
size_t sweep_task_scenario(const sweep *asked, uint64_t task);

/* A message is this header, the outcome as JSON, and a parcel for the store. The outcome is what
 * --json prints, with `totals` and `faults`. With no parcel, it is a problem's `status` and `text`.
 */
typedef struct sweep_header {
    uint64_t task;
    uint64_t outcome_size, parcel_size;
} sweep_header;

/* Each gives the task's message, which lives on `heap`. */
rpc_bytes sweep_task_run(const sweep *asked, uint64_t task, const run_options *options,
                         store *stage, rpc_heap *heap);
/* For a run whose process did not live to report it. */
rpc_bytes sweep_task_fail(const sweep *asked, uint64_t task, store_check cause, int64_t reached_ns,
                          rpc_heap *heap);

/* pool.c */

typedef struct sweep_pool sweep_pool;
/* `message` is borrowed. */
typedef void sweep_receiver(void *context, rpc_bytes message);

/* It lives on `heap`. Until it is released, SIGINT and SIGTERM only interrupt it. */
sweep_pool *sweep_pool_start(const sweep *asked, sweep_receiver *receive, void *context,
                             rpc_heap *heap, rpc_problem *problem);
/* Passes on what arrives within the time. False once it is done, interrupted or has failed. */
bool sweep_pool_wait(sweep_pool *self, int timeout_ms);
/* Ends the workers, and passes on what they had sent. */
void sweep_pool_stop(sweep_pool *self);
/* Returns the interrupting signal, or 0. */
int sweep_pool_release(sweep_pool *self);

/* worker.c */

#define SWEEP_NO_TASK UINT64_MAX

/* What a worker shares with the pool, which reads it after the worker's death. */
typedef struct sweep_slot {
    _Alignas(64) volatile uint64_t task;
    volatile int64_t reached_ns;
    volatile bool has_stalled;
} sweep_slot;

_Noreturn void sweep_work(const sweep *asked, _Atomic uint64_t *next_task, sweep_slot *slot,
                          int output);

/* findings.c */

/* What a sweep has found so far. It lives on `heap`, and needs text_enter_locale. */
typedef struct sweep_findings sweep_findings;

sweep_findings *sweep_findings_create(const sweep *asked, rpc_heap *heap);
void sweep_findings_add(sweep_findings *self, size_t scenario_index, const json_t *outcome);
bool sweep_findings_print(const sweep_findings *self, store *results, rpc_problem *problem);

/* coverage.c */

typedef struct sweep_coverage sweep_coverage;

sweep_coverage *sweep_coverage_create(const sweep *asked, rpc_heap *heap);
void sweep_coverage_add(sweep_coverage *self, size_t scenario_index, const json_t *outcome);
void sweep_coverage_print(const sweep_coverage *self);

/* junit.c */

typedef struct sweep_junit sweep_junit;

/* It lives on `heap`. The file is opened at once, so that a bad name costs no sweep. */
sweep_junit *sweep_junit_open(const sweep *asked, rpc_heap *heap, rpc_problem *problem);
void sweep_junit_add(sweep_junit *self, size_t scenario_index, const json_t *outcome);
/* `unfinished` runs become one case in error, so that a sweep cut short does not look passed. */
bool sweep_junit_close(sweep_junit *self, uint64_t unfinished, rpc_problem *problem);

/* The shell command that runs a seed alone. */
const char *sweep_command(const sweep *asked, size_t scenario_index, long long seed,
                          rpc_heap *heap);

#endif
