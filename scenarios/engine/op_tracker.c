#include "scenarios/engine/op_tracker.h"

#include "rpc/frame.h"

typedef struct call_key {
    uint8_t client_id[RPC_CLIENT_ID_BYTES];
    int32_t call_id;
    int32_t retry_count;
} call_key;

/* An op is always in exactly one phase, so the phases sum to its latency. */
struct rpc_op {
    rpc_map_entry entry;
    call_key key;
    const node *client;
    bool is_attempting;
    bool is_hung;      /* its attempt will never be answered */
    int64_t *phase_us; /* in `row` */
    int64_t phase_began_us;
    store_op row;
    store_attempt attempt;
    LIST_ENTRY(rpc_op) link;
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

rpc_op *op_tracker_begin(op_tracker *tracker, const node *client, const char *name, int64_t due_ns)
{
    rpc_op *op = RPC_NEW(&tracker->heap, rpc_op);
    op->client = client;
    op->row = (store_op){
        .op_id = ++tracker->last_op_id,
        .client = client->host.name,
        .client_group = client->group->name,
        .user = client->group->user,
        .op = name,
        .start_us = due_ns / RPC_US,
    };
    op->phase_us = &op->row.wait_us;
    op->phase_began_us = op->row.start_us;
    enter_phase(tracker, op, &op->row.backoff_us);
    LIST_INSERT_HEAD(&tracker->open[client->host.id], op, link);
    return op;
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
    op->row.calls += !attempt->is_retry;
    op->attempt = (store_attempt){
        .op_id = op->row.op_id,
        .n = ++op->row.attempts,
        .call = op->row.calls,
        .server = attempt->server,
        .method = attempt->method,
        .call_id = attempt->identity.call_id,
        .retry_count = attempt->identity.retry_count,
        .start_us = now_us(tracker),
    };
    op->is_attempting = true;
    op->is_hung = false;
    make_key(&attempt->identity, &op->key);
    rpc_map_add(&tracker->in_flight, &tracker->heap, op, &op->key, sizeof op->key);
    enter_phase(tracker, op, &op->row.connect_us);
}

void op_tracker_attempt_sent(op_tracker *tracker, rpc_op *op)
{
    enter_phase(tracker, op, &op->row.network_us);
}

rpc_op *op_tracker_find(const op_tracker *tracker, const rpc_call_identity *call)
{
    call_key key;
    return tracker->in_flight.first && make_key(call, &key)
               ? rpc_map_find(&tracker->in_flight, &key, sizeof key)
               : NULL;
}

node_event op_tracker_event(const rpc_op *op, node_event_kind kind)
{
    return (node_event){.kind = kind,
                        .node = op->client,
                        .name = op->row.op,
                        .op_id = op->row.op_id,
                        .op_call = op->row.calls};
}

bool op_tracker_is_hung(const rpc_op *op)
{
    return op->is_hung;
}

rpc_op *op_tracker_any_open(const op_tracker *tracker, const node *client)
{
    return LIST_FIRST(&tracker->open[client->host.id]);
}

rpc_op *op_tracker_server_step(op_tracker *tracker, const rpc_call_identity *call,
                               rpc_server_step step)
{
    rpc_op *op = op_tracker_find(tracker, call);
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
    op->is_attempting = false;
}

void op_tracker_end_attempt(op_tracker *tracker, rpc_op *op, const rpc_exception *error)
{
    write_attempt(tracker, op, error ? STORE_FAILED : STORE_OK, error);
    /* What follows a call that worked is a transfer of data, unless the op says that it sleeps. */
    enter_phase(tracker, op, error ? &op->row.backoff_us : &op->row.network_us);
}

void op_tracker_sleep(op_tracker *tracker, rpc_op *op)
{
    enter_phase(tracker, op, &op->row.backoff_us);
}

static void write_op(op_tracker *tracker, rpc_op *op, store_outcome outcome,
                     const rpc_exception *error)
{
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
