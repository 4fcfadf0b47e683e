/* What a run's ops add up to, kept as they end so that nobody need scan or sort their rows. */
#ifndef REPORTS_STORE_OP_STATS_H
#define REPORTS_STORE_OP_STATS_H

#include "reports/store/tally.h"

/* Zeroed, it is empty. It must not move while it holds anything. */
typedef struct op_stats {
    tally latencies;
    rpc_map accounts; /* by series, on the tally's heap */
} op_stats;

/* Where the ops of one group and name are counted. It lasts until op_stats_clear. */
typedef struct op_account op_account;

op_account *op_stats_account(op_stats *stats, const store_op *op);
void op_stats_add(op_stats *stats, op_account *account, const store_op *op);
/* A NULL group or op means all of them. */
store_op_examples op_stats_examples(const op_stats *stats, const char *client_group,
                                    const char *op);
/* Percentiles of such ops, of which there must be some. Every op must have been staged. */
void op_stats_latencies(op_stats *stats, store *results, const char *client_group, const char *op,
                        const int64_t *ranks_ppm, int64_t *latencies_us, size_t count);
/* Stages the rows of the table `op_stats`. */
void op_stats_stage(op_stats *stats, store *results);
void op_stats_clear(op_stats *stats);

#endif
