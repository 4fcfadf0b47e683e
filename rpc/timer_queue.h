/* Timers ordered by (time, order of starting). Both back ends run on this one queue. */
#ifndef RPC_TIMER_QUEUE_H
#define RPC_TIMER_QUEUE_H

#include "rpc/heap.h"

typedef struct rpc_host rpc_host;
typedef void rpc_callback(void *context);

/* A handle that no other timer ever shares, so one that has fired is harmless. 0 is no timer. */
typedef uint64_t rpc_timer;

typedef struct rpc_timer_slot {
    rpc_timer timer; /* 0 while the slot is free */
    rpc_callback *callback;
    union {
        void *context;
        uint32_t next_free;
    };
    rpc_host *host;
} rpc_timer_slot;

typedef struct rpc_timer_entry {
    int64_t due_ns;
    rpc_timer timer;
} rpc_timer_entry;

/* Entries in order, from `taken` on. */
typedef struct rpc_timer_lane {
    rpc_buffer entries;
    size_t taken;
} rpc_timer_lane;

/* A zeroed queue is empty. */
typedef struct rpc_timer_queue {
    rpc_heap memory;
    /* Most timers are deliveries that fall due at once. A small heap of their own spares them a
     * walk through every node's long timers. */
    rpc_buffer soon, later;
    /* The first of `soon` has been popped. Most events start a timer, which can take its place. */
    bool soon_has_hole;
    /* Long timers of about one length, such as heartbeats, mostly start in about the order that
     * they fall due. Those need no heap: there is a lane for each power of two. */
    rpc_timer_lane lanes[64];
    uint64_t busy_lanes;        /* a bit for each */
    rpc_timer_entry first_long; /* of `later` and the lanes; its timer is 0 if they are empty */
    rpc_timer_lane *first_lane; /* where that is; NULL for `later` */
    rpc_timer_lane *last_lane;  /* the one that the last pop took from, or NULL */
    size_t queued;
    rpc_buffer slots;
    uint32_t first_free; /* a slot's index and one; or 0 */
    size_t cancelled;    /* of those queued */
    uint64_t started;
} rpc_timer_queue;

rpc_timer rpc_timers_add(rpc_timer_queue *queue, int64_t now_ns, int64_t due_ns, rpc_host *host,
                         rpc_callback *callback, void *context);
/* Queues again an entry that rpc_timers_pop returned. */
void rpc_timers_put_back(rpc_timer_queue *queue, rpc_timer_entry entry);
/* Removes the first live entry if it is due by `limit_ns`. Its slot stays until released. */
bool rpc_timers_pop(rpc_timer_queue *queue, int64_t limit_ns, rpc_timer_entry *entry);
/* If the last pop took from a lane, the slot that is `distance` places from its front; or NULL.
 * Only a hint: its timer may have been cancelled. */
const rpc_timer_slot *rpc_timers_upcoming(const rpc_timer_queue *queue, size_t distance);
/* No timer is due before this. */
int64_t rpc_timers_next_ns(rpc_timer_queue *queue);
/* NULL once the timer has been released. Valid until the next rpc_timers_add. */
rpc_timer_slot *rpc_timers_find(const rpc_timer_queue *queue, rpc_timer timer);
void rpc_timers_release(rpc_timer_queue *queue, rpc_timer_slot *slot);
/* Releases a timer that is still queued. */
void rpc_timers_cancel(rpc_timer_queue *queue, rpc_timer_slot *slot);
/* Every timer started from now on compares greater than this, and every earlier one less. */
rpc_timer rpc_timers_watermark(const rpc_timer_queue *queue);

#endif
