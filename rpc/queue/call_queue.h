/* What stands between a server's readers and its handlers. A scheduler gives each call a priority
 * level, and a queue decides whether it may wait and when it is served. Both can be your own. */
#ifndef RPC_QUEUE_CALL_QUEUE_H
#define RPC_QUEUE_CALL_QUEUE_H

#include "rpc/host.h"
#include "rpc/protocol.h"

/* A call as queues and schedulers see it. The server owns it. */
typedef struct rpc_queued_call {
    TAILQ_ENTRY(rpc_queued_call) link; /* the queue's to use, while it holds the call */
    const char *user;
    const rpc_method *method; /* NULL if the server has no such method */
    uint32_t level;           /* 0 is the most favoured */
    bool was_refused;         /* its reader has been blocked, and is offering it again */
} rpc_queued_call;

TAILQ_HEAD(rpc_queued_calls, rpc_queued_call);

/* Without backoff, both refusals block the call's reader until a later offer succeeds. */
typedef enum rpc_offer_outcome {
    RPC_OFFER_QUEUED,
    RPC_OFFER_FULL,      /* backoff closes the connection */
    RPC_OFFER_TRY_LATER, /* backoff fails only this call */
} rpc_offer_outcome;

/* The first member of an implementation's own struct. */
typedef struct rpc_call_queue rpc_call_queue;
struct rpc_call_queue {
    /* A queue that is empty must accept. */
    rpc_offer_outcome (*offer)(rpc_call_queue *self, rpc_queued_call *call);
    /* Asked only while it holds a call, and must give one. */
    rpc_queued_call *(*take)(rpc_call_queue *self);
    /* Gives back its own memory. It must not touch any calls that it still holds. */
    void (*destroy)(void *self);
};

typedef struct rpc_call_times {
    int64_t queued_ns;
    int64_t handled_ns; /* from a handler taking it until that handler is free */
    int64_t served_ns;  /* the service time within that, under the method's lock */
} rpc_call_times;

/* The first member of an implementation's own struct. */
typedef struct rpc_scheduler rpc_scheduler;
struct rpc_scheduler {
    /* For a call that has just been read. */
    uint32_t (*level)(rpc_scheduler *self, const rpc_queued_call *call);
    /* Optional, and asked only under backoff: whether to refuse the call even if there is room. */
    bool (*backs_off)(rpc_scheduler *self, const rpc_queued_call *call);
    /* Optional. The call's level may have come from a scheduler that this one replaced. */
    void (*handled)(rpc_scheduler *self, const rpc_queued_call *call, rpc_call_times times);
    void (*destroy)(void *self);
};

/* Hadoop's default weights double with each level, and are 32-bit. */
enum {
    RPC_MAX_LEVELS = 31
};

/* The arrays have one positive item for each level, unless they say otherwise. */
typedef struct rpc_queue_settings {
    uint64_t capacity;
    uint32_t levels;

    /* For FairCallQueue. The capacity is at least the sum of its weights. */
    int64_t capacity_weights[RPC_MAX_LEVELS];
    int64_t service_weights[RPC_MAX_LEVELS];

    /* For DecayRpcScheduler. */
    int64_t decay_period_ns;
    int64_t decay_ppm; /* above 0 and below RPC_PPM */
    /* A user whose share of the cost is thresholds[i] / threshold_whole has level i + 1. */
    int64_t thresholds[RPC_MAX_LEVELS], threshold_whole;
    const char *const *service_users; /* always have level 0; borrowed only while creating */
    size_t service_user_count;
    bool backs_off_by_response_time;
    int64_t response_limits_ns[RPC_MAX_LEVELS];
    /* A call costs 1, or else its service time in ns times the weight of its rpc_lock_mode. */
    bool costs_by_time;
    int64_t time_weights[RPC_LOCK_WRITE + 1];
} rpc_queue_settings;

/* Hadoop's defaults, for 1 to RPC_MAX_LEVELS levels. */
rpc_queue_settings rpc_queue_defaults(uint64_t capacity, uint32_t levels);

/* `name` is the Java class name that selects it. `create` allocates on the host's heap, and the
 * settings are lent to it. */
typedef struct rpc_queue_class {
    const char *name;
    rpc_call_queue *(*create)(rpc_host *host, const rpc_queue_settings *settings);
} rpc_queue_class;

typedef struct rpc_scheduler_class {
    const char *name;
    rpc_scheduler *(*create)(rpc_host *host, const rpc_queue_settings *settings);
} rpc_scheduler_class;

extern const rpc_queue_class rpc_fifo_queue, rpc_fair_queue;
/* The default one creates NULL, which is no scheduler: every call has level 0. */
extern const rpc_scheduler_class rpc_default_scheduler, rpc_decay_scheduler;

/* All that Hadoop's refreshCallQueue replaces. */
typedef struct rpc_queueing {
    const rpc_queue_class *queue;
    const rpc_scheduler_class *scheduler;
    rpc_queue_settings settings;
    bool backoff, backoff_fails_over; /* as in rpc_server_options */
} rpc_queueing;

#endif
