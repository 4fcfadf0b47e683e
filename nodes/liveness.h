/* A master's view of its workers: who is live, stale or dead, judged by their heartbeats. Workers
 * are kept in the order last heard, so no check looks at one that is healthy. */
#ifndef NODES_LIVENESS_H
#define NODES_LIVENESS_H

#include "nodes/node.h"
#include "rpc/map.h"

/* The first member of a master's own record of a worker. */
typedef struct worker {
    rpc_map_entry entry;
    TAILQ_ENTRY(worker) link;
    int64_t heard_ns;
    worker_state state;
    const char *name;
} worker;

typedef struct liveness_rules {
    int64_t stale_ns; /* RPC_NEVER if the master has no such state */
    int64_t dead_ns;
    int64_t scan_interval_ns; /* deaths are only noticed by a scan */
    /* Optional. Whether a scan that is `late_ns` behind its time should be left out. */
    bool (*skips_scan)(void *context, int64_t late_ns);
    void (*died)(void *context, worker *dead); /* optional */
    void *context;
} liveness_rules;

typedef struct liveness {
    node *master;
    liveness_rules rules;
    rpc_map workers;
    size_t live_count; /* the stale too, as Hadoop counts */
    TAILQ_HEAD(worker_list, worker) fresh, stale;
    rpc_timer stale_timer, scan_timer;
    int64_t scan_due_ns;
} liveness;

void liveness_start(liveness *self, node *master, const liveness_rules *rules);
/* Forgets and frees every worker. */
void liveness_stop(liveness *self);

/* NULL if there is no such worker, not even a dead one. */
void *liveness_find(const liveness *self, const char *key);
/* Finds the worker, or makes a zeroed record of `size` bytes for it, in the state unknown. */
void *liveness_enter(liveness *self, const char *key, const char *name, size_t size);
/* It has registered or sent a heartbeat, so it is live. */
void liveness_heard(liveness *self, worker *alive);
/* It is owed a registration, and dies if none comes in time. */
void liveness_expect(liveness *self, worker *awaited);

static inline bool worker_is_registered(const worker *self)
{
    return self && (self->state == WORKER_LIVE || self->state == WORKER_STALE);
}

#endif
