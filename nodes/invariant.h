/* An invariant hears a run's events as they happen, and says when they break its rule. List it in
 * node_catalog.invariants. It only listens: it must not change a node, nor draw random numbers. */
#ifndef NODES_INVARIANT_H
#define NODES_INVARIANT_H

#include "nodes/node.h"

typedef enum node_event_kind {
    /* The run tells these, for every role. */
    EVENT_CALL_ANSWERED = 1 << 0, /* `node` sends a success: call, method, request, response */
    EVENT_ROLE_CHANGED = 1 << 1,  /* a master has started, stopped, or changed its `active` */
    EVENT_NODE_DIED = 1 << 2,
    EVENT_OP_BEGAN = 1 << 3,          /* op_id, name */
    EVENT_OP_ENDED = 1 << 4,          /* op_id, name, succeeded */
    EVENT_WORKERS_FORGOTTEN = 1 << 5, /* the master `node` begins to watch its workers afresh */
    EVENT_WORKER_CHANGED = 1 << 6,    /* worker; `succeeded` if it is now live */
    EVENT_MARK = 1 << 7,              /* name */
    EVENT_FAULT_ENDED = 1 << 8,       /* no node; `number` is when it healed, or RPC_NEVER */
    EVENT_OP_HUNG = 1 << 9,    /* op_id; a `hang` fault has struck the try that it waits for */
    EVENT_OP_UNHUNG = 1 << 10, /* op_id; that try has ended */

    /* Roles tell these, with node_tell. */
    EVENT_TAKEOVER_BEGAN = 1 << 11, /* a master starts to make itself active */
    /* A master has run a write for a caller: call, method, name, request, succeeded. `number` is
     * its place in the log, or 0 if it changed nothing. */
    EVENT_WRITE_RAN = 1 << 12,
    EVENT_WRITE_REPLAYED = 1 << 13, /* from the log: name, request, number */
    EVENT_IMAGE_SAVED = 1 << 14,    /* of the log up to `number` */
    EVENT_IMAGE_LOADED = 1 << 15,
    EVENT_APPLICATION_ADDED = 1 << 16,   /* `request` is its key */
    EVENT_APPLICATION_RETIRED = 1 << 17, /* it ended long ago, and is dropped on purpose */
    EVENT_CUSTOM = 1 << 18,              /* a role's own: name, and whatever else it likes */
    EVENT_CONTAINER_STARTED = 1 << 19,   /* name */
} node_event_kind;

/* Lent for the call. Fields that the kind does not name are zero. */
typedef struct node_event {
    node_event_kind kind;
    const node *node;
    const char *name;
    const rpc_call_identity *call;
    const rpc_method *method;
    rpc_bytes request, response; /* encoded; see rpc_message_decode */
    const node *worker;
    int64_t number;
    bool succeeded;
    /* The run sets these for a `call` that an op is waiting for: the op, and which of its calls. */
    int64_t op_id, op_call;
} node_event;

/* A step in the proof of a violation: an op, or else a moment at a node. */
typedef struct invariant_step {
    int64_t op_id;
    const node *node;
    int64_t at_ns;
    const char *text;
} invariant_step;

/* One invariant in one run. */
typedef struct invariant_watch {
    const node_cluster *cluster;
    rpc_loop *loop;
    rpc_heap *heap; /* swept when the run ends */
    void *state;    /* `state_size` bytes, zeroed at the start */
    bool abstains;  /* `finish` sets it if the run gave too little to judge by */
    int64_t violations;
    const char *evidence; /* of the first */
    rpc_buffer proof;     /* of the first: invariant_steps */
} invariant_watch;

typedef struct node_invariant {
    const char *name; /* as in `violations.NAME` */
    size_t state_size;
    unsigned hears;               /* node_event_kinds */
    const rpc_protocol *protocol; /* if set, it hears the answers of this protocol only */
    void (*hear)(invariant_watch *watch, const node_event *event);
    void (*finish)(invariant_watch *watch); /* optional; the nodes are still running */
} node_invariant;

/* Counts a violation. The text should name the calls and times that prove it. */
void invariant_violated(invariant_watch *watch, const char *format, ...) RPC_PRINTF(2, 3);
/* These follow invariant_violated, and give the report's diagram of it an op, whose attempts are
 * drawn (0 is ignored); or a moment, as a phrase that follows the node's name. */
void invariant_cite_op(invariant_watch *watch, int64_t op_id);
void invariant_cite(invariant_watch *watch, const node *subject, int64_t at_ns, const char *format,
                    ...) RPC_PRINTF(4, 5);
/* "12.345678s", in scratch memory. */
const char *invariant_time(const invariant_watch *watch, int64_t time_ns);

/* For roles. It sets the event's `node`. */
void node_tell(node *self, node_event event);

#endif
