/* Holds a scenario's expectations against the run that the store has staged. */
#ifndef SCENARIOS_ENGINE_MEASURE_H
#define SCENARIOS_ENGINE_MEASURE_H

#include "reports/store.h"
#include "scenarios/engine/scenario.h"

/* The check's `measured` lives on `heap`. */
store_check measure_expectation(const expectation *expected, store *results, rpc_heap *heap);

#endif
