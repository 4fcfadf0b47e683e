/* What nodes tell whoever is watching, beyond what the RPC stack does (rpc/recorder.h). */
#ifndef NODES_OBSERVER_H
#define NODES_OBSERVER_H

#include "nodes/layout.h"
#include "rpc/recorder.h"

typedef enum worker_state {
    WORKER_UNKNOWN,
    WORKER_LIVE,
    WORKER_STALE,
    WORKER_DEAD,
    WORKER_STATE_COUNT
} worker_state;

struct node_event;

/* Embed this in a struct of your own. Every function must be set, and borrows its strings. */
typedef struct node_observer node_observer;
struct node_observer {
    /* `name` is a string constant, and `user` lasts for the run. An op that never ends is pending.
     */
    rpc_op *(*op_began)(node_observer *self, node *client, const char *user, const char *name,
                        int64_t due_ns);
    /* It waits on purpose until its next call, as between polls. */
    void (*op_sleeps)(node_observer *self, rpc_op *op);
    /* It waits for another op, until its first call. */
    void (*op_waits)(node_observer *self, rpc_op *op);
    /* `error` is NULL on success. */
    void (*op_ended)(node_observer *self, rpc_op *op, const rpc_exception *error);
    /* An op that fell due and was still waiting its turn when the run ended. */
    void (*op_never_began)(node_observer *self, node *client, const char *user, const char *name,
                           int64_t due_ns);

    /* A master has started, stopped, or changed its `active`. */
    void (*role_changed)(node_observer *self, node *master);
    /* A node has died, taking its ops with it. */
    void (*node_died)(node_observer *self, node *dead);
    /* A master begins to watch its workers afresh, with all of them unknown. */
    void (*workers_forgotten)(node_observer *self, node *master);
    void (*worker_changed)(node_observer *self, node *master, const char *worker, worker_state from,
                           worker_state to);
    void (*heartbeat_answered)(node_observer *self, node *worker, int64_t latency_ns);

    /* A NameNode's writes are durable up to `txid`; or it has served a read as of `txid`. */
    void (*writes_committed)(node_observer *self, uint64_t txid);
    void (*read_served)(node_observer *self, node *server, const rpc_call_identity *call,
                        uint64_t txid);

    /* A phrase that follows the node's name in the run's story. */
    void (*note)(node_observer *self, node *subject, const char *text);

    /* Optional. What a role has told the invariants (nodes/invariant.h). */
    void (*told)(node_observer *self, struct node_event *event);
};

#endif
