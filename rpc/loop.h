/* The clock, the timers and the scratch memory that all hosts of one run share. A back end
 * (rpc/tcp.h, sim/network.h) moves the clock. Nodes do not use this header's functions. */
#ifndef RPC_LOOP_H
#define RPC_LOOP_H

#include "rpc/arena.h"
#include "rpc/map.h"
#include "rpc/problem.h"
#include "rpc/recorder.h"
#include "rpc/timer_queue.h"

typedef struct rpc_loop {
    int64_t now_ns;   /* from the run's start */
    int64_t epoch_ms; /* the wall clock at time 0 */
    uint64_t seed;
    bool stopped;
    rpc_problem problem; /* set by whoever stops the loop because the machine failed */
    rpc_timer_queue timers;

    rpc_recorder *recorder; /* or NULL */
    rpc_log_level log_level;
    struct rpc_interceptor *interceptor; /* rpc/interceptor.h; or NULL */
    uint64_t replies;                    /* received by callers */

    struct rpc_delivery *delivery; /* rpc/stream.c */

    rpc_heap heap;
    struct rpc_binding *bindings;
    const struct rpc_stub *last_stub; /* most calls are like the one before */
    rpc_map shared;                   /* rpc/shared.h */
    rpc_buffer frame;                 /* the frame being written */
    rpc_arena arena;                  /* reset after each event */
} rpc_loop;

/* The loop lives on `heap`. */
rpc_loop *rpc_loop_create(rpc_heap *heap, uint64_t seed);
void rpc_loop_destroy(rpc_loop *loop);

/* A timer that belongs to no host, so no fault touches it. */
rpc_timer rpc_loop_at(rpc_loop *loop, int64_t due_ns, rpc_callback *callback, void *context);
/* Cancels any timer that has not fired, and zeroes the handle. */
void rpc_loop_cancel(rpc_loop *loop, rpc_timer *timer);

/* Fires the first timer that is due by `limit_ns`, moving the clock up to it. False if none. */
bool rpc_loop_fire_next(rpc_loop *loop, int64_t limit_ns);

#endif
