/* Gathers tries into ops, and writes their rows. An op that a retry may yet follow rests, open. */
#include <xxhash.h>

#include "rpc/frame.h"
#include "scenarios/engine/outside/internal.h"

/* Past each of these limits, the oldest is let go. */
enum {
    MAX_RESTING_OPS = 10000,
    MAX_CLIENTS = 10000,
    MAX_IDS_PER_OP = 256 /* here it is the newest */
};

typedef struct id_entry {
    rpc_map_entry entry;
    call_ids ids;
    outside_op *op;
    LIST_ENTRY(id_entry) link;
} id_entry;

typedef struct request_entry {
    rpc_map_entry entry;
    uint64_t hash;
    LIST_HEAD(, outside_op) ops; /* latest first */
} request_entry;

typedef struct client_entry {
    rpc_map_entry entry;
    uint64_t id;
    bool keeps_ids;
    const node *served_by;
} client_entry;

static call_ids ids_of(const rpc_call_identity *call)
{
    return (call_ids){XXH3_64bits(call->client_id.bytes, call->client_id.size), call->call_id};
}

static client_entry *client_of(outside *self, uint64_t id)
{
    client_entry *client = rpc_map_find(&self->clients, &id, sizeof id);
    if (client)
        return client;
    if (rpc_map_count(&self->clients) == MAX_CLIENTS) {
        client = rpc_map_first(&self->clients);
        rpc_map_remove(&self->clients, client);
        rpc_free(client);
    }
    client = RPC_NEW(self->heap, client_entry);
    client->id = id;
    rpc_map_add(&self->clients, self->heap, client, &client->id, sizeof id);
    return client;
}

static void forget_ids(outside *self, id_entry *known)
{
    rpc_map_remove(&self->by_ids, known);
    LIST_REMOVE(known, link);
    known->op->id_count--;
    rpc_free(known);
}

static void add_ids(outside *self, outside_op *op, call_ids ids)
{
    if (op->id_count == MAX_IDS_PER_OP)
        forget_ids(self, LIST_FIRST(&op->ids));
    id_entry *known = RPC_NEW(self->heap, id_entry);
    *known = (id_entry){.ids = ids, .op = op};
    rpc_map_add(&self->by_ids, self->heap, known, &known->ids, sizeof ids);
    LIST_INSERT_HEAD(&op->ids, known, link);
    op->id_count++;
}

static void rest(outside *self, outside_op *op)
{
    TAILQ_INSERT_TAIL(&self->resting, op, link);
    self->resting_count++;
    if (op->succeeded || op_last_try(op)->end < TRY_RETRIABLE)
        return;
    request_entry *same =
        rpc_map_find(&self->by_request, &op->request_hash, sizeof op->request_hash);
    if (!same) {
        same = RPC_NEW(self->heap, request_entry);
        same->hash = op->request_hash;
        rpc_map_add(&self->by_request, self->heap, same, &same->hash, sizeof same->hash);
    }
    op->resendable = same;
    LIST_INSERT_HEAD(&same->ops, op, resendable_link);
}

static void rouse(outside *self, outside_op *op)
{
    TAILQ_REMOVE(&self->resting, op, link);
    self->resting_count--;
    if (!op->resendable)
        return;
    LIST_REMOVE(op, resendable_link);
    if (LIST_EMPTY(&op->resendable->ops)) {
        rpc_map_remove(&self->by_request, op->resendable);
        rpc_free(op->resendable);
    }
    op->resendable = NULL;
}

static store_outcome outcome_of(bool succeeded, const char *error)
{
    return succeeded ? STORE_OK : error ? STORE_FAILED : STORE_PENDING;
}

static void close_op(outside *self, outside_op *op)
{
    rules_judge_op(self, op, &self->settled);
    store_op row = {
        .op_id = op->op_id,
        .client = op->kind->client_name,
        .client_group = outside_group.name,
        .user = op->kind->user,
        .op = op->kind->method,
        .start_us = op->first.start_ns / RPC_US,
        .end_us = op->end_ns / RPC_US,
        .calls = 1,
        .attempts = op->tries,
        .outcome = outcome_of(op->succeeded, op->error),
        .error = op->succeeded ? NULL : op->error,
        .is_from_passer_by = true,
    };
    row.backoff_us = RPC_MIN(op->backoff_ns / RPC_US, row.end_us - row.start_us);
    row.service_us = row.end_us - row.start_us - row.backoff_us;
    store_add_op(self->results, &row);
    while (!LIST_EMPTY(&op->ids))
        forget_ids(self, LIST_FIRST(&op->ids));
    kinds_release(op->kind);
    void *owned[] = {op->error, op->replay, op->haste, op};
    for (size_t i = 0; i < RPC_COUNT(owned); i++)
        rpc_free(owned[i]);
}

void calls_close_resting(outside *self, int64_t ended_by_ns)
{
    for (outside_op *op; (op = TAILQ_FIRST(&self->resting)) &&
                         (op->end_ns <= ended_by_ns || self->resting_count > MAX_RESTING_OPS);) {
        rouse(self, op);
        close_op(self, op);
    }
}

static outside_op *new_op(const outside_connection *connection, const try_facts *first,
                          uint64_t hash)
{
    outside *self = connection->watcher;
    call_kind *kind = connection->kind;
    kind->users++;
    outside_op *op = RPC_NEW(self->heap, outside_op);
    op->op_id = ++*self->last_op_id;
    op->kind = kind;
    op->request_hash = hash;
    op->first = *first;
    op->was_served_there = client_of(self, first->ids.client)->served_by == first->server;
    self->settled.calls++;
    return op;
}

/* The op that `next` repeats under new ids. Not for a client that is known to keep its ids. */
static outside_op *find_renumbered(outside *self, const try_facts *next, uint64_t hash)
{
    const request_entry *same = rpc_map_find(&self->by_request, &hash, sizeof hash);
    outside_op *op = same ? LIST_FIRST(&same->ops) : NULL;
    if (!op || client_of(self, op_last_try(op)->ids.client)->keeps_ids ||
        client_of(self, next->ids.client)->keeps_ids)
        return NULL;
    int64_t longest_sleep_ns = op->kind->masters ? op->kind->masters->sleep_max_ns * 3 / 2 : 0;
    return next->start_ns - op->end_ns <= longest_sleep_ns + 10 * RPC_SECOND ? op : NULL;
}

static void follow_round(outside_op *op, const try_facts *next, bool has_known_ids)
{
    const try_facts *last = op_last_try(op);
    bool is_same_round = has_known_ids && next->retry_count == last->retry_count;
    op->round_servers =
        is_same_round ? op->round_servers | UINT64_C(1) << last->server->index % 64 : 0;
    op->is_hedged = is_same_round && !(op->round_servers >> next->server->index % 64 & 1);
}

static void add_retry(outside *self, outside_op *op, const try_facts *next, bool has_known_ids)
{
    follow_round(op, next, has_known_ids);
    op->is_several |= has_known_ids && op->changed_ids;
    op->kept_ids |= has_known_ids;
    op->changed_ids |= !has_known_ids;
    op->changed_server |= next->server != op->first.server;
    client_of(self, next->ids.client)->keeps_ids |= has_known_ids;
    if (op->tries_waiting)
        return;
    rouse(self, op);
    op->backoff_ns += next->start_ns - op->end_ns;
    rules_see_retry(self, op, next);
}

static outside_op *op_for(outside_connection *connection, rpc_bytes request, const try_facts *next)
{
    outside *self = connection->watcher;
    uint64_t hash = XXH3_64bits_withSeed(request.bytes, request.size, connection->kind->user_hash);
    id_entry *known = rpc_map_find(&self->by_ids, &next->ids, sizeof next->ids);
    if (known && known->op->request_hash != hash) {
        forget_ids(self, known);
        known = NULL;
    }
    outside_op *op = known ? known->op : find_renumbered(self, next, hash);
    if (op)
        add_retry(self, op, next, known != NULL);
    else
        op = new_op(connection, next, hash);
    if (!known)
        add_ids(self, op, next->ids);
    return op;
}

void calls_begin_try(outside_connection *connection, const rpc_call_identity *identity,
                     rpc_bytes request)
{
    outside *self = connection->watcher;
    try_facts facts = {.ids = ids_of(identity),
                       .retry_count = identity->retry_count,
                       .server = connection->server,
                       .start_ns = outside_now_ns(self)};
    rpc_bytes parts = request, header;
    if (!rpc_frame_take_part(&parts, &header) ||
        !kinds_see_call(connection, facts.ids.client, header))
        return;
    /* Its reply could not be told from that of the call that has this id already. */
    if (rpc_map_find(&connection->tries, &facts.ids.call, sizeof facts.ids.call))
        return;
    masters_look(self);
    outside_op *op = op_for(connection, request, &facts);
    op->latest[++op->tries % TRIES_SHOWN] = facts;
    op->tries_waiting++;
    if (op->kind->masters) {
        op->kind->masters->was_called = true;
        if (facts.server->active)
            op->kind->masters->reached_ns = facts.start_ns;
    }
    self->settled.setbacks += self->idle_closes;
    self->idle_closes = 0;
    if (!connection->tries.first)
        connection->heard_ns = facts.start_ns;
    connection->has_called = true;
    outside_try *begun = RPC_NEW(self->heap, outside_try);
    *begun = (outside_try){.op = op, .n = op->tries, .facts = facts};
    rpc_map_add(&connection->tries, self->heap, begun, &begun->facts.ids.call,
                sizeof facts.ids.call);
}

static void write_try(const outside *self, const outside_try *ended, const char *error)
{
    const try_facts *facts = &ended->facts;
    store_attempt row = {
        .op_id = ended->op->op_id,
        .n = ended->n,
        .call = 1,
        .server = facts->server->host.name,
        .method = ended->op->kind->method,
        .call_id = facts->ids.call,
        .retry_count = facts->retry_count,
        .start_us = facts->start_ns / RPC_US,
        .end_us = outside_now_ns(self) / RPC_US,
        .outcome = outcome_of(facts->end == TRY_OK, error),
        .error = error,
    };
    store_add_attempt(self->results, &row);
}

void calls_end_try(outside_connection *connection, outside_try *ended, try_end end,
                   const char *error)
{
    outside *self = connection->watcher;
    outside_op *op = ended->op;
    masters_look(self);
    ended->facts.end = end;
    write_try(self, ended, error);
    op->end_ns = outside_now_ns(self);
    if (op->tries - ended->n < TRIES_SHOWN) {
        op->latest[ended->n % TRIES_SHOWN].end = end;
        op->latest[ended->n % TRIES_SHOWN].end_ns = op->end_ns;
    }
    op->succeeded |= end == TRY_OK;
    op->standby_answers += end == TRY_STANDBY;
    self->settled.setbacks += end > TRY_FINAL;
    rpc_free(op->error);
    op->error = error ? rpc_copy_text(self->heap, error) : NULL;
    if (end == TRY_OK && op->kind->masters)
        client_of(self, ended->facts.ids.client)->served_by = connection->server;
    rpc_map_remove(&connection->tries, ended);
    rpc_free(ended);
    if (--op->tries_waiting)
        return;
    if ((op->succeeded || end == TRY_FINAL) && !op->replay && !op->haste)
        close_op(self, op);
    else
        rest(self, op);
    calls_close_resting(self, -1);
}

void outside_call_taken(outside *self, const node *server, const rpc_call_identity *call)
{
    if (!self->by_ids.first)
        return;
    call_ids ids = ids_of(call);
    const id_entry *known = rpc_map_find(&self->by_ids, &ids, sizeof ids);
    if (known && server->active && op_last_try(known->op)->server == server)
        known->op->latest[known->op->tries % TRIES_SHOWN].ran = true;
}
