/* Exact percentiles of ops that have too many different latencies to count in memory. Each pass
 * over their staged rows settles another 16 bits of every answer. */
#include "reports/store/database.h"

enum {
    BITS_PER_PASS = 16,
    BINS = 1 << BITS_PER_PASS,
};

typedef struct search {
    int64_t rank;   /* among the ops that are at least `low_us` slow */
    int64_t low_us; /* the bits of the answer so far */
    int64_t counts[BINS];
} search;

typedef struct ranking {
    rpc_heap heap;
    const char *client_group, *op;
    rpc_buffer is_wanted; /* by kind, from 1 */
    int shift;
    search *searches;
    size_t count;
} ranking;

static void take_row(rpc_bytes *rows, cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = row_take(rows);
}

static bool matches(cell name, const char *wanted)
{
    return !wanted || strcmp(name.text ? name.text : "", wanted) == 0;
}

static void choose_kinds(void *context, store_table_id table, rpc_bytes rows)
{
    (void)table;
    ranking *self = context;
    for (cell kind[OP_KIND_COLUMNS]; rows.size > 0;) {
        take_row(&rows, kind, RPC_COUNT(kind));
        *rpc_buffer_extend(&self->is_wanted, &self->heap, 1) =
            matches(kind[OP_KIND_GROUP], self->client_group) && matches(kind[OP_KIND_OP], self->op);
    }
}

static void count_ops(void *context, store_table_id table, rpc_bytes rows)
{
    (void)table;
    ranking *self = context;
    for (cell op[OP_COLUMNS]; rows.size > 0;) {
        take_row(&rows, op, RPC_COUNT(op));
        if (!self->is_wanted.bytes[op[OP_KIND].number - 1])
            continue;
        for (search *each = self->searches; each < self->searches + self->count; each++) {
            int64_t above_us = op[OP_LATENCY].number - each->low_us;
            if (above_us >= 0 && above_us >> self->shift < BINS)
                each->counts[above_us >> self->shift]++;
        }
    }
}

static void narrow(search *self, int shift)
{
    int64_t bin = 0;
    while (bin < BINS - 1 && self->rank > self->counts[bin])
        self->rank -= self->counts[bin++];
    self->low_us += bin << shift;
    memset(self->counts, 0, sizeof self->counts);
}

void store_rank_staged_ops(store *results, const char *client_group, const char *op, int64_t max_us,
                           int64_t *values, size_t count)
{
    ranking self = {.client_group = client_group, .op = op, .count = count};
    self.searches = rpc_alloc(&self.heap, count * sizeof *self.searches);
    for (size_t i = 0; i < count; i++)
        self.searches[i].rank = values[i];
    while (max_us >> self.shift >= BINS)
        self.shift += BITS_PER_PASS;
    store_each_chunk(results, TABLE_OP_KINDS, 0, choose_kinds, &self);
    for (; self.shift >= 0 && results->error.status == RPC_EXIT_OK; self.shift -= BITS_PER_PASS) {
        store_each_chunk(results, TABLE_OPS, 0, count_ops, &self);
        for (size_t i = 0; i < count; i++)
            narrow(&self.searches[i], self.shift);
    }
    for (size_t i = 0; i < count; i++)
        values[i] = self.searches[i].low_us;
    rpc_heap_sweep(&self.heap);
}
