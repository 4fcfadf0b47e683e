/* Staging ops and attempts in the narrow rows that schema.c describes. */
#include "reports/store/database.h"
#include "reports/store/op_stats.h"

enum {

    KIND_TEXTS = 5,
    /* Past this, kinds are forgotten, and those that come again are stored again. */
    MAX_KINDS = 1 << 17,
    MAX_KINDS_WITH_PASSERS_BY = 1 << 12,
    RECENT_BITS = 12,
    /* Ops end out of order, and SQLite is far quicker at appending than at inserting. So they wait
     * in a window of ids, and only those that it has left behind are staged out of order. */
    WINDOW_OPS = 2048,
};

const char *const store_outcome_names[] = {
    [STORE_OK] = "ok", [STORE_FAILED] = "failed", [STORE_PENDING] = "pending"};

/* An attempt's has the server and the method as its first texts, and no calls or attempts. */
typedef struct kind_facts {
    store_table_id table;
    store_outcome outcome;
    int64_t calls, attempts;
    const char *texts[KIND_TEXTS]; /* the error is last */
} kind_facts;

typedef struct kind {
    rpc_map_entry entry;
    kind_facts facts; /* its texts point into `key` */
    int64_t id;
    op_account *account;
    uint8_t key[];
} kind;

typedef struct packed_op {
    int64_t values[OP_COLUMNS]; /* the first is its id, or 0 in an empty place */
} packed_op;

typedef struct op_packer {
    op_stats stats;
    bool has_news; /* since op_stats was staged */
    rpc_heap kind_heap;
    rpc_map kinds;
    rpc_buffer key;
    kind *recent[1 << RECENT_BITS]; /* by where the caller kept the texts; only ever a guess */
    store_attempt held; /* the latest, which its op may yet fold in; its texts are not kept */
    int64_t held_kind;  /* 0 if none is held */
    int64_t first_id, last_id; /* of the window, and the highest in it */
    packed_op window[WINDOW_OPS];
} op_packer;

static op_packer *packer_of(store *results)
{
    if (!results->packer) {
        results->packer = RPC_NEW(&results->heap, op_packer);
        results->packer->first_id = 1;
    }
    return results->packer;
}

static bool is_same(const kind_facts *a, const kind_facts *b)
{
    if (a->table != b->table || a->outcome != b->outcome || a->calls != b->calls ||
        a->attempts != b->attempts)
        return false;
    for (size_t i = 0; i < KIND_TEXTS; i++)
        if (a->texts[i] && b->texts[i] ? strcmp(a->texts[i], b->texts[i]) != 0
                                       : a->texts[i] != b->texts[i])
            return false;
    return true;
}

static void forget_kinds(op_packer *self)
{
    if (rpc_heap_sweep(&self->kind_heap))
        memset(self->recent, 0, sizeof self->recent);
    self->kinds = (rpc_map){0};
}

static kind *look_up_kind(store *results, const kind_facts *facts)
{
    op_packer *self = results->packer;
    cell texts[KIND_TEXTS];
    for (size_t i = 0; i < KIND_TEXTS; i++)
        texts[i] = cell_text(facts->texts[i]);
    const int64_t numbers[] = {facts->table, facts->outcome, facts->calls, facts->attempts};
    self->key.size = 0;
    row_put(&self->key, &results->heap, texts, KIND_TEXTS);
    row_put_numbers(&self->key, &results->heap, numbers, RPC_COUNT(numbers));
    kind *found = rpc_map_find(&self->kinds, self->key.bytes, self->key.size);
    if (found)
        return found;

    if (rpc_map_count(&self->kinds) == MAX_KINDS)
        forget_kinds(self);
    found = rpc_alloc(&self->kind_heap, sizeof *found + self->key.size);
    rpc_bytes key = {memcpy(found->key, self->key.bytes, self->key.size), self->key.size};
    rpc_map_add(&self->kinds, &self->kind_heap, found, key.bytes, key.size);
    found->facts = *facts;
    for (size_t i = 0; i < KIND_TEXTS; i++)
        found->facts.texts[i] = row_take(&key).text;
    cell outcome = cell_text(store_outcome_names[facts->outcome]), error = texts[KIND_TEXTS - 1];
    if (facts->table == TABLE_ATTEMPT_KINDS)
        found->id = STORE_STAGE(results, facts->table, texts[0], texts[1], outcome, error);
    else
        found->id =
            STORE_STAGE(results, facts->table, texts[0], texts[1], texts[2], texts[3],
                        CELL_NUMBER(facts->calls), CELL_NUMBER(facts->attempts), outcome, error);
    return found;
}

static kind *find_kind(store *results, const kind_facts *facts)
{
    uint64_t hash = (uint64_t)facts->attempts;
    for (size_t i = 0; i < KIND_TEXTS; i++)
        hash = (hash + (uintptr_t)facts->texts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    kind **recent = &results->packer->recent[hash >> (64 - RECENT_BITS)];
    if (!*recent || !is_same(&(*recent)->facts, facts))
        *recent = look_up_kind(results, facts);
    return *recent;
}

static void release_attempt(store *results)
{
    op_packer *self = results->packer;
    const store_attempt *row = &self->held;
    if (!self->held_kind)
        return;
    const int64_t numbers[] = {row->op_id,   row->n,           row->call,     self->held_kind,
                               row->call_id, row->retry_count, row->start_us, row->end_us};
    rpc_buffer *rows = &results->staged[TABLE_ATTEMPTS].latest;
    row_put_numbers(rows, &results->heap, numbers, RPC_COUNT(numbers));
    row_put(rows, &results->heap, (const cell[]){cell_unless_negative(row->sleep_us)}, 1);
    store_note_staged(results, TABLE_ATTEMPTS);
    self->held_kind = 0;
}

void store_add_attempt(store *results, const store_attempt *row)
{
    op_packer *self = packer_of(results);
    release_attempt(results);
    kind_facts facts = {.table = TABLE_ATTEMPT_KINDS,
                        .outcome = row->outcome,
                        .texts = {row->server, row->method, [KIND_TEXTS - 1] = row->error}};
    self->held = *row;
    self->held_kind = find_kind(results, &facts)->id;
}

/* Whether the view `attempts` would give the attempt back from the op's row. */
static bool can_fold(const store_attempt *attempt, const store_op *op)
{
    return attempt->op_id == op->op_id && op->attempts == 1 && attempt->n == 1 &&
           attempt->call == 1 && attempt->retry_count == 0 && attempt->outcome == STORE_OK &&
           attempt->start_us == op->start_us + op->wait_us + op->backoff_us &&
           attempt->end_us == op->end_us &&
           (attempt->sleep_us == op->backoff_us || attempt->sleep_us < 0);
}

static void stage_op(store *results, const packed_op *op)
{
    row_put_numbers(&results->staged[TABLE_OPS].latest, &results->heap, op->values, OP_COLUMNS);
    store_note_staged(results, TABLE_OPS);
}

static void move_window(store *results, int64_t first_id)
{
    op_packer *self = results->packer;
    for (int64_t id = self->first_id; id < first_id && id <= self->last_id; id++) {
        packed_op *place = &self->window[id % WINDOW_OPS];
        if (place->values[0])
            stage_op(results, place);
        place->values[0] = 0;
    }
    self->first_id = RPC_MAX(self->first_id, first_id);
}

void store_add_op(store *results, const store_op *row)
{
    op_packer *self = packer_of(results);
    if (row->is_from_passer_by && rpc_map_count(&self->kinds) >= MAX_KINDS_WITH_PASSERS_BY)
        forget_kinds(self);
    kind *found = find_kind(
        results, &(kind_facts){TABLE_OP_KINDS,
                               row->outcome,
                               row->calls,
                               row->attempts,
                               {row->client, row->client_group, row->user, row->op, row->error}});
    if (!found->account)
        found->account = op_stats_account(&self->stats, row);
    op_stats_add(&self->stats, found->account, row);
    self->has_news = true;

    bool folds = self->held_kind && can_fold(&self->held, row);
    packed_op packed = {{row->op_id, found->id, row->start_us, row->end_us - row->start_us,
                         row->wait_us, row->connect_us, row->backoff_us, row->queue_us,
                         row->service_us, folds ? self->held_kind : 0,
                         folds ? self->held.call_id : 0}};
    if (folds)
        self->held_kind = 0;
    move_window(results, row->op_id - WINDOW_OPS + 1);
    if (row->op_id < self->first_id || self->window[row->op_id % WINDOW_OPS].values[0]) {
        stage_op(results, &packed);
        return;
    }
    self->window[row->op_id % WINDOW_OPS] = packed;
    self->last_id = RPC_MAX(self->last_id, row->op_id);
}

void store_settle_ops(store *results)
{
    op_packer *self = results->packer;
    if (!self)
        return;
    release_attempt(results);
    move_window(results, self->last_id + 1);
    if (self->has_news) {
        store_forget_table(results, TABLE_OP_STATS);
        op_stats_stage(&self->stats, results);
    }
    self->has_news = false;
}

void store_forget_ops(store *results)
{
    op_packer *self = results->packer;
    if (!self)
        return;
    for (int64_t id = self->first_id; id <= self->last_id; id++)
        self->window[id % WINDOW_OPS].values[0] = 0;
    self->first_id = 1;
    self->last_id = self->held_kind = 0;
    self->has_news = false;
    forget_kinds(self);
    op_stats_clear(&self->stats);
}

store_op_counts store_count_ops(store *results, const char *client_group, const char *op)
{
    return tally_counts(&packer_of(results)->stats.latencies, client_group, op);
}

store_op_examples store_example_ops(store *results, const char *client_group, const char *op)
{
    return op_stats_examples(&packer_of(results)->stats, client_group, op);
}

bool store_latency(store *results, const char *client_group, const char *op, int64_t rank_ppm,
                   int64_t *latency_us)
{
    op_packer *self = packer_of(results);
    if (store_count_ops(results, client_group, op).count == 0)
        return false;
    move_window(results, self->last_id + 1);
    op_stats_latencies(&self->stats, results, client_group, op, &rank_ppm, latency_us, 1);
    return true;
}
