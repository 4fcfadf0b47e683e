/* Shared by wire.c (bytes to tries), kinds.c (who calls what), calls.c (tries to ops, and their
 * rows), masters.c (what a client could have reached), rules.c (the judging) and verdict.c (its
 * wording). */
#ifndef SCENARIOS_ENGINE_OUTSIDE_INTERNAL_H
#define SCENARIOS_ENGINE_OUTSIDE_INTERNAL_H

#include "rpc/map.h"
#include "scenarios/engine/outside/outside.h"

enum {
    TRIES_SHOWN = 3,
    RETRIES_MEASURED = 10,
    /* Threads that each make the same call once look like retries under new ids. */
    RENUMBERED_RETRIES_MEASURED = 100
};

typedef enum try_end {
    TRY_WAITING,
    TRY_OK,
    TRY_FINAL, /* an exception that answers the call */
    TRY_SAFE_MODE,
    TRY_RETRIABLE,
    TRY_STANDBY,
    TRY_CUT_OFF,   /* the cluster closed or reset the connection */
    TRY_ABANDONED, /* the client closed it */
} try_end;

/* A map key, so it has no padding. */
typedef struct call_ids {
    uint64_t client; /* a hash of its id */
    int64_t call;
} call_ids;

typedef struct try_facts {
    call_ids ids;
    int32_t retry_count;
    const node *server;
    int64_t start_ns, end_ns;
    try_end end;
    bool ran; /* a handler of an active master took it */
} try_facts;

typedef struct outside_op outside_op;

typedef struct outside_try {
    rpc_map_entry entry; /* in its connection, by call id */
    outside_op *op;
    int64_t n;
    try_facts facts;
} outside_try;

/* What a master group's clients are told to do, and what they could have reached. */
typedef struct master_view {
    const node_group *group;
    int64_t sleep_base_ns, sleep_max_ns;
    bool may_fail_over;
    const node *active; /* one that is running and not cut off from the outside; or NULL */
    int64_t active_since_ns;
    int64_t all_closed_ns; /* when no member last had a port open */
    const node *refusing;  /* a member that is down; or NULL */
    int64_t reached_ns;    /* when a try last went to an active member; 0 if none has */
    bool was_called;
} master_view;

/* Who calls which method. Calls in a row on a connection share it, and the last user frees it. */
typedef struct call_kind {
    size_t users;
    uint64_t client;
    char client_name[sizeof "outside-01234567"];
    const char *method, *user; /* in `bytes` */
    uint64_t user_hash;
    master_view *masters; /* NULL unless it is a call of HDFS's or YARN's client protocol */
    rpc_marking marking;
    size_t header_size;
    uint8_t bytes[]; /* first, the method's header as it was sent */
} call_kind;

struct outside_op {
    int64_t op_id;
    call_kind *kind;
    char *error;
    uint64_t request_hash;
    try_facts first;
    try_facts latest[TRIES_SHOWN]; /* try n is at n % TRIES_SHOWN */
    int64_t tries, tries_waiting;
    int64_t end_ns, backoff_ns;
    bool succeeded;
    bool changed_server, kept_ids, changed_ids;
    bool was_served_there; /* its client's last success was at the server of its first try */
    int64_t standby_answers;
    /* A hedging client sends one try to several servers, all with one retry count. */
    uint64_t round_servers; /* by index, those that have had the latest count */
    bool is_hedged;         /* the newest try went to one that had not */

    /* Held back until it closes: if earlier ids return, it was several callers and not one. */
    bool is_several;
    verdict_finding *replay, *haste; /* or NULL */
    int64_t measured_retries, measured_pause_ns;

    LIST_HEAD(, id_entry) ids;
    size_t id_count;
    struct request_entry *resendable; /* while the same request would count as its retry */
    LIST_ENTRY(outside_op) resendable_link;
    TAILQ_ENTRY(outside_op) link; /* in `resting` while no try is waiting */
};

typedef struct outside_connection {
    outside *watcher;
    const node *server;
    enum {
        BEFORE_PREAMBLE,
        SPEAKS_RPC,
        IGNORED
    } state;
    rpc_buffer sent, received;                 /* the start of a frame */
    rpc_buffer wrapped_sent, wrapped_received; /* the same, inside SASL's protection */
    char *user;
    call_kind *kind; /* of its latest call, or NULL */
    rpc_map tries;
    int64_t heard_ns; /* its last bytes from the server, or the start of the wait if later */
    bool has_called;
    LIST_ENTRY(outside_connection) link;
} outside_connection;

struct outside {
    sim_tap tap;
    rpc_heap *heap;
    sim_network *network;
    const node_cluster *cluster;
    store *results;
    int64_t *last_op_id;
    bool is_finished;

    LIST_HEAD(, outside_connection) connections;
    rpc_map by_ids, by_request, clients;
    TAILQ_HEAD(, outside_op) resting; /* longest first */
    size_t resting_count;
    int64_t idle_closes; /* since the last call */

    master_view masters[2];
    int64_t timeout_ns; /* when Hadoop's client gives up on silence; 0 if it never does */
    rpc_timer look;
    bool command_ended, command_failed, command_is_known_good;
    verdict settled; /* on the ops that are closed */
};

static inline int64_t outside_now_ns(const outside *self)
{
    return self->network->loop->now_ns;
}

static inline const try_facts *op_last_try(const outside_op *op)
{
    return &op->latest[op->tries % TRIES_SHOWN];
}

/* kinds.c */

/* Sets the connection's `kind` for a call with this method header. False if that is malformed. */
bool kinds_see_call(outside_connection *connection, uint64_t client, rpc_bytes header);
/* NULL is allowed. */
void kinds_release(call_kind *kind);

/* calls.c */

/* `request` runs from the method's header on. */
void calls_begin_try(outside_connection *connection, const rpc_call_identity *identity,
                     rpc_bytes request);
/* Frees the try. `error` is a class name, or NULL. */
void calls_end_try(outside_connection *connection, outside_try *ended, try_end end,
                   const char *error);
/* Closes the ops whose last try ended by `ended_by_ns`. */
void calls_close_resting(outside *self, int64_t ended_by_ns);

/* masters.c */
void masters_init(outside *self);
void masters_look(outside *self);
master_view *masters_serving(outside *self, const node *server, const char *protocol);

/* rules.c. The first is called before `next` is added to the op. */
void rules_see_retry(outside *self, outside_op *op, const try_facts *next);
void rules_judge_op(const outside *self, const outside_op *op, verdict *into);
void rules_judge_wait(const outside_connection *connection, bool gave_up, verdict *into);

/* verdict.c */
void finding_pass(verdict_finding *finding);
void finding_add(verdict_finding *finding, verdict_result result, int64_t op_id, const char *format,
                 ...) RPC_PRINTF(4, 5);
/* Both are lent until the loop's next event. */
const char *describe_try(const outside *self, const try_facts *facts);
const char *describe_op(const outside *self, const outside_op *op);

#endif
