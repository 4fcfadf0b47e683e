#include "reports/store/op_stats.h"

#include "reports/store/database.h"

/* For one group's ops of one name. More come only with long queues or long stalls. */
#define MAX_DISTINCT_LATENCIES 32768

typedef struct op_sums {
    store_op sum; /* of attempts and the parts of the time */
    store_op_examples examples;
    int64_t slowest_us;
} op_sums;

struct op_account {
    rpc_map_entry entry;
    tally_series *series;
    const char *client_group, *op;
    op_sums sums;
};

op_account *op_stats_account(op_stats *stats, const store_op *op)
{
    rpc_heap *heap = &stats->latencies.heap;
    stats->latencies.max_distinct = MAX_DISTINCT_LATENCIES;
    tally_series *series = tally_find_series(&stats->latencies, op->client_group, op->op);
    op_account *account = rpc_map_find(&stats->accounts, (void *)&series, sizeof(void *));
    if (!account) {
        account = RPC_NEW(heap, op_account);
        account->series = series;
        account->client_group = rpc_copy_text(heap, op->client_group ? op->client_group : "");
        account->op = rpc_copy_text(heap, op->op ? op->op : "");
        rpc_map_add(&stats->accounts, heap, account, (void *)&account->series, sizeof(void *));
    }
    return account;
}

/* Times that would overflow belong to ops that wait for centuries. */
static void add_saturating(int64_t *sum, int64_t value)
{
    if (__builtin_add_overflow(*sum, value, sum))
        *sum = INT64_MAX;
}

static void keep_first(int64_t *first_id, int64_t op_id)
{
    if (op_id && (!*first_id || op_id < *first_id))
        *first_id = op_id;
}

static inline void add(op_sums *to, const store_op *op, store_op_examples examples,
                       int64_t latency_us)
{
    to->sum.attempts += op->attempts;
    add_saturating(&to->sum.wait_us, op->wait_us);
    add_saturating(&to->sum.connect_us, op->connect_us);
    add_saturating(&to->sum.backoff_us, op->backoff_us);
    add_saturating(&to->sum.queue_us, op->queue_us);
    add_saturating(&to->sum.service_us, op->service_us);
    add_saturating(&to->sum.network_us, op->network_us);
    keep_first(&to->examples.failed, examples.failed);
    keep_first(&to->examples.pending, examples.pending);
    keep_first(&to->examples.retried, examples.retried);
    if (latency_us > to->slowest_us) {
        to->slowest_us = latency_us;
        to->examples.slowest = examples.slowest;
    } else if (latency_us == to->slowest_us) {
        keep_first(&to->examples.slowest, examples.slowest);
    }
}

void op_stats_add(op_stats *stats, op_account *account, const store_op *op)
{
    int64_t latency_us = op->end_us - op->start_us, retries = op->attempts - op->calls;
    tally_add_to(&stats->latencies, account->series, op->outcome, retries, latency_us);
    store_op_examples examples = {.failed = op->outcome == STORE_FAILED ? op->op_id : 0,
                                  .pending = op->outcome == STORE_PENDING ? op->op_id : 0,
                                  .retried = retries > 0 ? op->op_id : 0,
                                  .slowest = op->op_id};
    add(&account->sums, op, examples, latency_us);
}

static op_sums sum_up(const op_stats *stats, const char *client_group, const char *op)
{
    op_sums all = {0};
    for (const op_account *each = rpc_map_first(&stats->accounts); each; each = rpc_map_next(each))
        if ((!op || strcmp(each->op, op) == 0) &&
            (!client_group || strcmp(each->client_group, client_group) == 0))
            add(&all, &each->sums.sum, each->sums.examples, each->sums.slowest_us);
    return all;
}

store_op_examples op_stats_examples(const op_stats *stats, const char *client_group, const char *op)
{
    return sum_up(stats, client_group, op).examples;
}

void op_stats_latencies(op_stats *stats, store *results, const char *client_group, const char *op,
                        const int64_t *ranks_ppm, int64_t *latencies_us, size_t count)
{
    for (size_t i = 0; i < count; i++)
        latencies_us[i] = tally_latency_us(&stats->latencies, client_group, op, ranks_ppm[i]);
    if (latencies_us[0] != TALLY_GAVE_UP)
        return;
    int64_t op_count = tally_counts(&stats->latencies, client_group, op).count;
    for (size_t i = 0; i < count; i++)
        latencies_us[i] = tally_rank(op_count, ranks_ppm[i]);
    store_rank_staged_ops(results, client_group, op, sum_up(stats, client_group, op).slowest_us,
                          latencies_us, count);
}

static void stage_row(op_stats *stats, store *results, const char *op)
{
    static const int64_t ranks_ppm[] = {500000, 900000, 990000, 999000};
    int64_t ranked_us[RPC_COUNT(ranks_ppm)];
    op_stats_latencies(stats, results, NULL, op, ranks_ppm, ranked_us, RPC_COUNT(ranks_ppm));
    store_op_counts counts = tally_counts(&stats->latencies, NULL, op);
    op_sums sums = sum_up(stats, NULL, op);
    const store_op *sum = &sums.sum;
    STORE_STAGE(results, TABLE_OP_STATS, cell_text(op), CELL_NUMBER(counts.count),
                CELL_NUMBER(counts.ok), CELL_NUMBER(counts.failed), CELL_NUMBER(counts.pending),
                CELL_NUMBER(sum->attempts), CELL_NUMBER(counts.retries), CELL_NUMBER(ranked_us[0]),
                CELL_NUMBER(ranked_us[1]), CELL_NUMBER(ranked_us[2]), CELL_NUMBER(ranked_us[3]),
                CELL_NUMBER(sums.slowest_us), CELL_NUMBER(sums.examples.slowest),
                CELL_NUMBER(sum->wait_us), CELL_NUMBER(sum->connect_us),
                CELL_NUMBER(sum->backoff_us), CELL_NUMBER(sum->queue_us),
                CELL_NUMBER(sum->service_us), CELL_NUMBER(sum->network_us));
}

void op_stats_stage(op_stats *stats, store *results)
{
    const op_account *first = rpc_map_first(&stats->accounts);
    for (const op_account *each = first; each; each = rpc_map_next(each)) {
        const op_account *earliest = first;
        while (strcmp(earliest->op, each->op) != 0)
            earliest = rpc_map_next(earliest);
        if (earliest == each)
            stage_row(stats, results, each->op);
    }
    if (first)
        stage_row(stats, results, NULL);
}

void op_stats_clear(op_stats *stats)
{
    tally_clear(&stats->latencies);
    stats->accounts = (rpc_map){0};
}
