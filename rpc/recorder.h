/* What the RPC stack tells whoever is watching. It never learns where the events go. */
#ifndef RPC_RECORDER_H
#define RPC_RECORDER_H

#include "rpc/exception.h"
#include "rpc/heap.h"

typedef struct rpc_host rpc_host;

/* A recorder's own record of one operation that a workload asked for. */
typedef struct rpc_op rpc_op;

typedef enum rpc_log_level {
    RPC_LOG_OFF,
    RPC_LOG_ERROR,
    RPC_LOG_WARN,
    RPC_LOG_INFO,
    RPC_LOG_DEBUG,
} rpc_log_level;

/* What tells one try of a call from all others, on both sides of the wire. */
typedef struct rpc_call_identity {
    rpc_bytes client_id;
    int32_t call_id;
    int32_t retry_count;
} rpc_call_identity;

typedef struct rpc_attempt {
    rpc_call_identity identity;
    const char *server; /* these two outlive the attempt */
    const char *method;
    bool is_retry;
} rpc_attempt;

typedef enum rpc_server_step {
    RPC_CALL_QUEUED,
    RPC_CALL_TAKEN,
    RPC_CALL_ANSWERED,
    RPC_CALL_FORGOTTEN, /* a fault has seen to it that it is never answered */
} rpc_server_step;

typedef struct rpc_server_load {
    uint32_t queued_calls;
    uint32_t busy_handlers;
    uint16_t port; /* where the server listens */
} rpc_server_load;

typedef struct rpc_answer {
    const struct rpc_protocol *protocol;
    const struct rpc_method *method;
    const rpc_call_identity *call;
    rpc_bytes request, response; /* encoded */
} rpc_answer;

/* Embed this in a struct of your own. Every function must be set. */
typedef struct rpc_recorder rpc_recorder;
struct rpc_recorder {
    /* Only for calls that are made for an op. `error` is NULL on success. */
    void (*attempt_began)(rpc_recorder *self, rpc_op *op, const rpc_attempt *attempt);
    void (*attempt_sent)(rpc_recorder *self, rpc_op *op);
    void (*attempt_ended)(rpc_recorder *self, rpc_op *op, const rpc_exception *error);
    /* For every call that a server reads. */
    void (*server_step)(rpc_recorder *self, rpc_host *host, const rpc_call_identity *call,
                        rpc_server_step step, rpc_server_load load);
    void (*mark)(rpc_recorder *self, rpc_host *host, const char *name);
    void (*log)(rpc_recorder *self, rpc_host *host, rpc_log_level level, const char *text);
    /* Optional. A server is sending a successful answer. */
    void (*call_answered)(rpc_recorder *self, rpc_host *host, const rpc_answer *answer);
    /* For attempts that run side by side. Each is recorded under a branch of the op, which lasts
     * until it or the op is ended. The op spent the time as the branch that it awaited did. */
    rpc_op *(*branch_began)(rpc_recorder *self, rpc_op *op);
    void (*branch_ended)(rpc_recorder *self, rpc_op *branch, bool was_awaited);
    /* Optional. A server's load has come to rest, and is not that of its last step. The load of
     * RPC_CALL_QUEUED does not count, as a free handler may be about to take the call. */
    void (*load_changed)(rpc_recorder *self, rpc_host *host, rpc_server_load load);
};

#endif
