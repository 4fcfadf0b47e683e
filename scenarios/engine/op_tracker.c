#include "scenarios/engine/op_tracker.h"

#include "rpc/frame.h"

typedef struct call_key {
    const char *server; /* a branch's, as hedged attempts differ in nothing else; or NULL */
    uint8_t client_id[RPC_CLIENT_ID_BYTES];
    int32_t call_id;
    int32_t retry_count;
} call_key;

/* An op's calls can interleave: a read is retried after a sync and a probe. */
enum {
    RECENT_CALLS = 3
};

typedef struct recent_call {
    const char *method;
    int32_t call_id;
    int64_t number;
} recent_call;

/* An op is always in exactly one phase, so the phases sum to its latency. */
struct rpc_op {
    rpc_map_entry entry;
    call_key key;
    const node *client;
    bool is_attempting;
    bool is_hung;      /* its attempt will never be answered */
    int64_t *phase_us; /* in `row` */
    int64_t phase_began_us;
    int64_t slept_us; /* before its latest attempt began */
    store_op row;
    store_attempt attempt;
    recent_call recent[RECENT_CALLS]; /* one for each method, the latest first */
    uint64_t committed_txid;          /* when it began */
    rpc_op *trunk;                    /* itself, unless it is a branch */
    struct op_list branches;
    bool has_tried_branch; /* one of `branches` has begun an attempt */
    int64_t last_call_number;
    LIST_ENTRY(rpc_op) link; /* among its client's ops, or its trunk's branches */
};

static int64_t now_us(const op_tracker *tracker)
{
    return tracker->loop->now_ns / RPC_US;
}

static void enter_phase(const op_tracker *tracker, rpc_op *op, int64_t *phase_us)
{
    *op->phase_us += now_us(tracker) - op->phase_began_us;
    op->phase_began_us = now_us(tracker);
    op->phase_us = phase_us;
}

void op_tracker_init(op_tracker *tracker, const rpc_loop *loop, store *results, uint32_t node_count)
{
    *tracker = (op_tracker){.loop = loop, .results = results, .node_count = node_count};
    tracker->open = rpc_alloc(&tracker->heap, node_count * sizeof *tracker->open);
}

rpc_op *op_tracker_begin(op_tracker *tracker, const node *client, const char *user,
                         const char *name, int64_t due_ns, uint64_t committed_txid)
{
    rpc_op *op = RPC_NEW(&tracker->heap, rpc_op);
    op->client = client;
    op->trunk = op;
    op->committed_txid = committed_txid;
    op->row = (store_op){
        .op_id = ++tracker->last_op_id,
        .client = client->host.name,
        .client_group = client->group->name,
        .user = user,
        .op = name,
        .start_us = due_ns / RPC_US,
    };
    op->phase_us = &op->row.wait_us;
    op->phase_began_us = op->row.start_us;
    enter_phase(tracker, op, &op->row.backoff_us);
    LIST_INSERT_HEAD(&tracker->open[client->host.id], op, link);
    return op;
}

/* A branch starts from its trunk's times, and hands its own back if it was awaited. */
rpc_op *op_tracker_begin_branch(op_tracker *tracker, rpc_op *op)
{
    rpc_op *branch = RPC_NEW(&tracker->heap, rpc_op);
    enter_phase(tracker, op, &op->row.backoff_us);
    *branch = (rpc_op){.client = op->client,
                       .phase_us = &branch->row.backoff_us,
                       .phase_began_us = op->phase_began_us,
                       .slept_us = op->slept_us,
                       .row = op->row,
                       .trunk = op};
    op->has_tried_branch &= !LIST_EMPTY(&op->branches);
    LIST_INSERT_HEAD(&op->branches, branch, link);
    tracker->branch_count++;
    return branch;
}

void op_tracker_end_branch(op_tracker *tracker, rpc_op *branch, bool was_awaited)
{
    rpc_op *op = branch->trunk;
    if (was_awaited) {
        enter_phase(tracker, branch, NULL);
        branch->row.attempts = op->row.attempts;
        branch->row.calls = op->row.calls;
        op->row = branch->row;
        op->slept_us = branch->slept_us;
        op->phase_began_us = now_us(tracker);
        if (branch->attempt.outcome == STORE_OK)
            op->phase_us = &op->row.network_us;
    }
    LIST_REMOVE(branch, link);
    tracker->branch_count--;
    rpc_free(branch);
}

static int64_t number_call(rpc_op *op, const rpc_attempt *attempt)
{
    size_t place = 0;
    while (place < RECENT_CALLS - 1 && op->recent[place].method != attempt->method)
        place++;
    recent_call call = op->recent[place];
    if (call.method != attempt->method ||
        (!attempt->is_retry && call.call_id != attempt->identity.call_id)) {
        call = (recent_call){attempt->method, attempt->identity.call_id, ++op->last_call_number};
        op->row.calls++;
    }
    memmove(op->recent + 1, op->recent, place * sizeof call);
    op->recent[0] = call;
    return call.number;
}

static bool make_key(const rpc_call_identity *call, call_key *key)
{
    if (call->client_id.size != sizeof key->client_id)
        return false;
    memcpy(key->client_id, call->client_id.bytes, sizeof key->client_id);
    key->call_id = call->call_id;
    key->retry_count = call->retry_count;
    return true;
}

void op_tracker_begin_attempt(op_tracker *tracker, rpc_op *op, const rpc_attempt *attempt)
{
    enter_phase(tracker, op, &op->row.connect_us);
    /* A hedge's further legs count as calls, so that they are not taken for retries. */
    if (op->trunk != op && !op->attempt.n) {
        op->trunk->row.calls += op->trunk->has_tried_branch;
        op->trunk->has_tried_branch = true;
    }
    op->attempt = (store_attempt){
        .op_id = op->row.op_id,
        .n = ++op->trunk->row.attempts,
        .call = number_call(op->trunk, attempt),
        .server = attempt->server,
        .method = attempt->method,
        .call_id = attempt->identity.call_id,
        .retry_count = attempt->identity.retry_count,
        .start_us = now_us(tracker),
        .sleep_us = op->row.backoff_us - op->slept_us,
    };
    op->slept_us = op->row.backoff_us;
    op->is_attempting = true;
    op->is_hung = false;
    make_key(&attempt->identity, &op->key);
    op->key.server = op->trunk == op ? NULL : attempt->server;
    rpc_map_add(&tracker->in_flight, &tracker->heap, op, &op->key, sizeof op->key);
}

void op_tracker_attempt_sent(op_tracker *tracker, rpc_op *op)
{
    enter_phase(tracker, op, &op->row.network_us);
}

rpc_op *op_tracker_find(op_tracker *tracker, const rpc_host *server, const rpc_call_identity *call)
{
    call_key key = {0};
    if (!tracker->in_flight.first || !make_key(call, &key))
        return NULL;
    if (!tracker->found || memcmp(&tracker->found->key, &key, sizeof key) != 0)
        tracker->found = rpc_map_find(&tracker->in_flight, &key, sizeof key);
    rpc_op *op = tracker->found;
    key.server = server->name;
    return op || !tracker->branch_count ? op : rpc_map_find(&tracker->in_flight, &key, sizeof key);
}

node_event op_tracker_event(const rpc_op *op, node_event_kind kind)
{
    return (node_event){.kind = kind,
                        .node = op->client,
                        .name = op->row.op,
                        .op_id = op->row.op_id,
                        .op_call = op->attempt.call};
}

uint64_t op_tracker_committed_txid(const rpc_op *op)
{
    return op->trunk->committed_txid;
}

bool op_tracker_is_hung(const rpc_op *op)
{
    return op->is_hung;
}

rpc_op *op_tracker_any_open(const op_tracker *tracker, const node *client)
{
    return LIST_FIRST(&tracker->open[client->host.id]);
}

rpc_op *op_tracker_server_step(op_tracker *tracker, const rpc_host *server,
                               const rpc_call_identity *call, rpc_server_step step)
{
    rpc_op *op = op_tracker_find(tracker, server, call);
    if (!op)
        return NULL;
    op->is_hung = step == RPC_CALL_FORGOTTEN;
    enter_phase(tracker, op,
                step == RPC_CALL_QUEUED  ? &op->row.queue_us
                : step == RPC_CALL_TAKEN ? &op->row.service_us
                                         : &op->row.network_us);
    return op;
}

static void write_attempt(op_tracker *tracker, rpc_op *op, store_outcome outcome,
                          const rpc_exception *error)
{
    op->attempt.end_us = now_us(tracker);
    op->attempt.outcome = outcome;
    op->attempt.error = error ? error->class_name : NULL;
    store_add_attempt(tracker->results, &op->attempt);
    rpc_map_remove(&tracker->in_flight, op);
    if (tracker->found == op)
        tracker->found = NULL;
    op->is_attempting = false;
}

void op_tracker_end_attempt(op_tracker *tracker, rpc_op *op, const rpc_exception *error)
{
    write_attempt(tracker, op, error ? STORE_FAILED : STORE_OK, error);
    /* What follows a call that worked is a transfer of data, unless the op says that it sleeps. */
    enter_phase(tracker, op, error ? &op->row.backoff_us : &op->row.network_us);
}

void op_tracker_wait(op_tracker *tracker, rpc_op *op)
{
    enter_phase(tracker, op, &op->row.wait_us);
}

void op_tracker_sleep(op_tracker *tracker, rpc_op *op)
{
    enter_phase(tracker, op, &op->row.backoff_us);
}

static void write_op(op_tracker *tracker, rpc_op *op, store_outcome outcome,
                     const rpc_exception *error)
{
    for (rpc_op *branch = LIST_FIRST(&op->branches), *next; branch; branch = next) {
        next = LIST_NEXT(branch, link);
        if (branch->is_attempting)
            write_attempt(tracker, branch, outcome, error);
        op_tracker_end_branch(tracker, branch, !next);
    }
    if (op->is_attempting)
        write_attempt(tracker, op, outcome, error);
    enter_phase(tracker, op, NULL);
    op->row.end_us = now_us(tracker);
    op->row.outcome = outcome;
    op->row.error = error ? error->class_name : NULL;
    store_add_op(tracker->results, &op->row);
    LIST_REMOVE(op, link);
    rpc_free(op);
}

void op_tracker_end(op_tracker *tracker, rpc_op *op, const rpc_exception *error)
{
    write_op(tracker, op, error ? STORE_FAILED : STORE_OK, error);
}

void op_tracker_leave_pending(op_tracker *tracker, rpc_op *op)
{
    write_op(tracker, op, STORE_PENDING, NULL);
}

void op_tracker_finish(op_tracker *tracker)
{
    for (uint32_t i = 0; i < tracker->node_count; i++)
        while (!LIST_EMPTY(&tracker->open[i]))
            op_tracker_leave_pending(tracker, LIST_FIRST(&tracker->open[i]));
    rpc_heap_sweep(&tracker->heap);
}
