/* How a run ended. All that it points to lives as long as the run's heap and its scenario. */
#ifndef SCENARIOS_ENGINE_RESULT_H
#define SCENARIOS_ENGINE_RESULT_H

#include "reports/run_rows.h"
#include "scenarios/engine/outside/verdict.h"

typedef struct run_failure {
    struct run_failure *next;
    const char *name;
    const char *measured;
} run_failure;

typedef struct run_fault {
    struct run_fault *next;
    const struct fault *spec;
    bool fired;
} run_fault;

typedef struct run_result {
    int64_t run_id;
    store_run row;
    run_failure *failures; /* in the order checked */
    run_fault *faults;
    verdict verdict; /* on outside clients */
} run_result;

#endif
