#include "reports/op_stats.h"

#include "reports/database.h"

typedef struct op_sums {
    rpc_map_entry entry;
    const char *op;
    store_op sum; /* of attempts and the parts of the time */
    int64_t slowest_id, slowest_us;
} op_sums;

op_account op_stats_account(op_stats *stats, const store_op *op)
{
    rpc_heap *heap = &stats->latencies.heap;
    const char *name = op->op ? op->op : "";
    op_sums *sums = rpc_map_find(&stats->sums, name, strlen(name));
    if (!sums) {
        sums = RPC_NEW(heap, op_sums);
        sums->op = rpc_copy_text(heap, name);
        sums->slowest_us = -1;
        rpc_map_add(&stats->sums, heap, sums, sums->op, strlen(name));
    }
    return (op_account){tally_find_series(&stats->latencies, op->client_group, name), sums};
}

/* Times that would overflow belong to ops that wait for centuries. */
static void add_saturating(int64_t *sum, int64_t value)
{
    if (__builtin_add_overflow(*sum, value, sum))
        *sum = INT64_MAX;
}

/* Of ops that are equally slow, the slowest is the first to begin. */
static void add(op_sums *to, const store_op *op, int64_t op_id, int64_t latency_us)
{
    to->sum.attempts += op->attempts;
    add_saturating(&to->sum.wait_us, op->wait_us);
    add_saturating(&to->sum.connect_us, op->connect_us);
    add_saturating(&to->sum.backoff_us, op->backoff_us);
    add_saturating(&to->sum.queue_us, op->queue_us);
    add_saturating(&to->sum.service_us, op->service_us);
    add_saturating(&to->sum.network_us, op->network_us);
    if (latency_us > to->slowest_us || (latency_us == to->slowest_us && op_id < to->slowest_id)) {
        to->slowest_us = latency_us;
        to->slowest_id = op_id;
    }
}

void op_stats_add(op_stats *stats, op_account account, const store_op *op)
{
    int64_t latency_us = op->end_us - op->start_us;
    tally_add_to(&stats->latencies, account.series, op->outcome, op->attempts - op->calls,
                 latency_us);
    add(account.sums, op, op->op_id, latency_us);
}

static void stage_row(op_stats *stats, store *results, const op_sums *sums)
{
    static const int64_t ranks_ppm[] = {500000, 900000, 990000, 999000};
    int64_t ranked_us[RPC_COUNT(ranks_ppm)];
    for (size_t i = 0; i < RPC_COUNT(ranks_ppm); i++)
        ranked_us[i] = tally_latency_us(&stats->latencies, NULL, sums->op, ranks_ppm[i]);
    store_op_counts counts = tally_counts(&stats->latencies, NULL, sums->op);
    const store_op *sum = &sums->sum;
    STORE_STAGE(results, TABLE_OP_STATS, cell_text(sums->op), CELL_NUMBER(counts.count),
                CELL_NUMBER(counts.ok), CELL_NUMBER(counts.failed), CELL_NUMBER(counts.pending),
                CELL_NUMBER(sum->attempts), CELL_NUMBER(counts.retries), CELL_NUMBER(ranked_us[0]),
                CELL_NUMBER(ranked_us[1]), CELL_NUMBER(ranked_us[2]), CELL_NUMBER(ranked_us[3]),
                CELL_NUMBER(sums->slowest_us), CELL_NUMBER(sums->slowest_id),
                CELL_NUMBER(sum->wait_us), CELL_NUMBER(sum->connect_us),
                CELL_NUMBER(sum->backoff_us), CELL_NUMBER(sum->queue_us),
                CELL_NUMBER(sum->service_us), CELL_NUMBER(sum->network_us));
}

void op_stats_stage(op_stats *stats, store *results)
{
    op_sums all = {.slowest_us = -1};
    for (const op_sums *each = rpc_map_first(&stats->sums); each; each = rpc_map_next(each)) {
        stage_row(stats, results, each);
        add(&all, &each->sum, each->slowest_id, each->slowest_us);
    }
    if (rpc_map_count(&stats->sums) > 0)
        stage_row(stats, results, &all);
}

void op_stats_clear(op_stats *stats)
{
    tally_clear(&stats->latencies);
    stats->sums = (rpc_map){0};
}
