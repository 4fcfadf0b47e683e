/* Exact counts and percentiles of ops. Memory follows the number of distinct latencies. */
#ifndef REPORTS_STORE_TALLY_H
#define REPORTS_STORE_TALLY_H

#include "reports/store.h"
#include "rpc/map.h"

#define TALLY_GAVE_UP (-2)

/* A zeroed tally is empty. It must not move while it holds anything. */
typedef struct tally {
    rpc_heap heap;
    rpc_map series; /* by client group and op */
    rpc_map groups; /* the same series, by client group */
    struct tally_series *latest;
    /* About how many latencies a series keeps before it gives up; 0: no limit. */
    size_t max_distinct;
} tally;

/* The ops of one group and name. It lasts until tally_clear. */
typedef struct tally_series tally_series;
tally_series *tally_find_series(tally *ops, const char *client_group, const char *op);
void tally_add_to(tally *ops, tally_series *series, store_outcome outcome, int64_t retries,
                  int64_t latency_us);

/* A NULL group or op means all of them. */
store_op_counts tally_counts(const tally *ops, const char *client_group, const char *op);
/* Nearest-rank. -1 if there are no such ops, and TALLY_GAVE_UP past `max_distinct`. */
int64_t tally_latency_us(tally *ops, const char *client_group, const char *op, int64_t rank_ppm);
void tally_clear(tally *ops);

/* The position, from 1, of a percentile among `count` sorted values. */
int64_t tally_rank(int64_t count, int64_t rank_ppm);

#endif
