/* The seam. A node sees only its host: a clock, timers, random numbers, memory, and byte streams
 * (rpc/stream.h). It cannot tell which back end is below.
 *
 * All of these belong to one incarnation of the process. A crash sweeps them and fires no
 * callback. Callbacks come only from the loop, never from inside a function called here. */
#ifndef RPC_HOST_H
#define RPC_HOST_H

#include "rpc/loop.h"
#include "rpc/random.h"

typedef struct rpc_transport rpc_transport;

/* Nodes may use `name`, `heap` and `random`; the rest is for the layers below and for faults. */
struct rpc_host {
    rpc_loop *loop;
    rpc_transport *transport;
    rpc_heap heap;
    rpc_random random;
    const char *name;
    uint32_t id;      /* given by the network that it joins */
    uint32_t machine; /* hosts with the same number are processes on one machine */

    uint32_t incarnation;
    uint32_t freezes : 31, halted : 1;
    uint32_t timer_count;
    int32_t next_call_id; /* one counter for the process, as in Hadoop */
    int64_t work_ppm;     /* multiplies service times */
    int64_t skew_ns;      /* shifts the wall clock */

    rpc_timer first_timer;   /* earlier ones are a dead incarnation's */
    rpc_buffer *late_timers; /* fell due while frozen; or NULL */
    TAILQ_HEAD(rpc_stream_list, rpc_stream) streams;
    SLIST_HEAD(, rpc_listener) listeners;
    LIST_HEAD(, rpc_cleanup) cleanups;
};

/* For nodes. */

static inline int64_t rpc_now_ns(const rpc_host *host)
{
    return host->loop->now_ns;
}

static inline int64_t rpc_wall_ms(const rpc_host *host)
{
    return host->loop->epoch_ms + (host->loop->now_ns + host->skew_ns) / RPC_MS;
}

/* Scratch memory that lasts until the current callback returns. */
static inline rpc_arena *rpc_scratch(const rpc_host *host)
{
    return &host->loop->arena;
}

/* Starts a one-shot timer in `*timer`, in place of any that is still running there. */
void rpc_timer_start(rpc_host *host, rpc_timer *timer, int64_t delay_ns, rpc_callback *callback,
                     void *context);
void rpc_timer_stop(rpc_host *host, rpc_timer *timer);
bool rpc_timer_running(const rpc_host *host, rpc_timer timer);

/* How long `nominal_ns` of work takes on this host just now. */
static inline int64_t rpc_work_ns(const rpc_host *host, int64_t nominal_ns)
{
    return host->work_ppm == RPC_PPM ? nominal_ns : rpc_scale(nominal_ns, host->work_ppm);
}

/* Work under way. It must not move, and stopping its timer abandons it. */
typedef struct rpc_work {
    rpc_host *host;
    rpc_timer *timer;
    int64_t left_ns; /* nominal */
    rpc_callback *done;
    void *context;
} rpc_work;

/* Calls `done` when the work is over. On a slowed host it looks at its speed every second, so that
 * the slowness does not outlast its fault. */
void rpc_work_start(rpc_work *work);

/* For what another library allocates: a sweep calls `release`, which must only free. */
typedef struct rpc_cleanup {
    void (*release)(struct rpc_cleanup *self);
    LIST_ENTRY(rpc_cleanup) link;
} rpc_cleanup;

void rpc_cleanup_add(rpc_host *host, rpc_cleanup *cleanup, void (*release)(rpc_cleanup *self));
/* Releases it now, and not at the sweep. */
void rpc_cleanup_run(rpc_cleanup *cleanup);

/* `name` must be a string constant. */
void rpc_mark(rpc_host *host, const char *name);

#define rpc_log(host, level, ...)                                                                  \
    ((level) <= (host)->loop->log_level ? rpc_log_always(host, level, __VA_ARGS__) : (void)0)
void rpc_log_always(rpc_host *host, rpc_log_level level, const char *format, ...) RPC_PRINTF(3, 4);

/* For whoever runs the nodes. */

typedef enum rpc_death {
    RPC_DEATH_PROCESS, /* the kernel closes its connections */
    RPC_DEATH_POWER,   /* its connections go silent */
} rpc_death;

/* `name` is borrowed, and the host must not move. */
void rpc_host_init(rpc_host *host, rpc_loop *loop, rpc_transport *transport, const char *name);

/* Ends the incarnation and makes the host ready for another. Returns how many timers, streams,
 * listeners and blocks it had to sweep, which is 0 after a clean shutdown. Not to be called from
 * one of the host's own callbacks: there, halt it and sweep later. */
size_t rpc_host_sweep(rpc_host *host, rpc_death death);
/* From now until the sweep, nothing is delivered and nothing is sent. */
void rpc_host_halt(rpc_host *host);

/* While frozen, connections and bytes are accepted and held, and timers wait. Freezes nest. */
void rpc_host_freeze(rpc_host *host);
void rpc_host_thaw(rpc_host *host);

#endif
