/* Follows each op through its attempts, splits its time into phases, and writes its rows. */
#ifndef SCENARIOS_ENGINE_OP_TRACKER_H
#define SCENARIOS_ENGINE_OP_TRACKER_H

#include "nodes/invariant.h"
#include "reports/store.h"
#include "rpc/map.h"

typedef struct op_tracker {
    rpc_heap heap;
    const rpc_loop *loop;
    store *results;
    int64_t last_op_id;
    LIST_HEAD(op_list, rpc_op) * open; /* by node */
    uint32_t node_count;
    rpc_map in_flight; /* by call identity, to recognise an attempt at its server */
    rpc_op *found;     /* the latest there, or NULL: a server's steps come in twos and threes */
    size_t branch_count;
} op_tracker;

void op_tracker_init(op_tracker *tracker, const rpc_loop *loop, store *results,
                     uint32_t node_count);
/* Writes the ops that are still open as pending. */
void op_tracker_finish(op_tracker *tracker);

rpc_op *op_tracker_begin(op_tracker *tracker, const node *client, const char *user,
                         const char *name, int64_t due_ns, uint64_t committed_txid);
/* What the NameNodes had acknowledged when it began. */
uint64_t op_tracker_committed_txid(const rpc_op *op);
/* Both free the op. */
void op_tracker_end(op_tracker *tracker, rpc_op *op, const rpc_exception *error);
void op_tracker_leave_pending(op_tracker *tracker, rpc_op *op);

/* These give NULL if there is none: an open op of the client, and the op that awaits this try. */
rpc_op *op_tracker_any_open(const op_tracker *tracker, const node *client);
rpc_op *op_tracker_find(op_tracker *tracker, const rpc_host *server, const rpc_call_identity *call);
node_event op_tracker_event(const rpc_op *op, node_event_kind kind);

/* See rpc/recorder.h. */
rpc_op *op_tracker_begin_branch(op_tracker *tracker, rpc_op *op);
void op_tracker_end_branch(op_tracker *tracker, rpc_op *branch, bool was_awaited);

void op_tracker_begin_attempt(op_tracker *tracker, rpc_op *op, const rpc_attempt *attempt);
void op_tracker_sleep(op_tracker *tracker, rpc_op *op);
void op_tracker_wait(op_tracker *tracker, rpc_op *op);
void op_tracker_attempt_sent(op_tracker *tracker, rpc_op *op);
void op_tracker_end_attempt(op_tracker *tracker, rpc_op *op, const rpc_exception *error);
bool op_tracker_is_hung(const rpc_op *op);
/* Returns the op that awaits the call, or NULL. */
rpc_op *op_tracker_server_step(op_tracker *tracker, const rpc_host *server,
                               const rpc_call_identity *call, rpc_server_step step);

#endif
