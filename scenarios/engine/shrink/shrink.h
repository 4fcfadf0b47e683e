/* Makes a failing scenario small while it fails in the same way. Every run is simulated in a child
 * process, and none is stored. */
#ifndef SCENARIOS_ENGINE_SHRINK_SHRINK_H
#define SCENARIOS_ENGINE_SHRINK_SHRINK_H

#include "scenarios/engine/scenario.h"

typedef struct shrink_size {
    size_t faults; /* not counting `heal` */
    uint32_t nodes;
    uint64_t callers;
    int64_t duration_ns;
} shrink_size;

typedef struct shrink_options {
    const node_catalog *catalog; /* NULL for the plan's */
    const char *path;            /* that relative paths count from; NULL for the plan's */
    const char *check;           /* the start of its name; NULL for the first that fails */
    /* The processor time after which a run whose clock stands still is a spin; 0 for 5 s. */
    int64_t patience_ns;
    /* Optional. Called whenever the scenario has become smaller. */
    void (*progress)(void *context, shrink_size size, size_t runs);
    void *context;
} shrink_options;

typedef struct shrink_result {
    const char *text;     /* the small scenario's YAML; NULL if the plan does not fail */
    const char *check;    /* "process survives" for a crash, "time advances" for a spin */
    const char *measured; /* in the small scenario */
    shrink_size before, after;
    size_t runs;
} shrink_result;

/* Shrinks `plan` at its own seed, without its variants. False if that could not be tried. What
 * `result` points to lives on `heap`. It forks, so call it from a process with one thread. */
bool shrink_scenario(const scenario *plan, const shrink_options *options, rpc_heap *heap,
                     shrink_result *result, rpc_problem *problem);

#endif
