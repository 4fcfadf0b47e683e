/* Any number of ops, thinned to a few thousand points. Each cell of a grid over start time and
 * log latency keeps one op of each outcome, so an op that stands alone is never lost. */
#ifndef REPORTS_RUN_SCATTER_H
#define REPORTS_RUN_SCATTER_H

#include "reports/store.h"
#include "rpc/heap.h"

typedef struct scatter scatter;

typedef struct scatter_point {
    store_outcome outcome;
    int64_t start_us;
    int64_t latency_us; /* kept as at least 1, for the log axis */
} scatter_point;

/* Lives on `heap`. */
scatter *scatter_create(rpc_heap *heap);
void scatter_add(scatter *grid, int64_t duration_us, scatter_point point);
/* Appends the chosen scatter_points to `points`. The slowest op of each outcome in each column of
 * the grid is among them. */
void scatter_choose(const scatter *grid, rpc_heap *heap, rpc_buffer *points);

#endif
