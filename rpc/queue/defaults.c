/* What a server has unless it is told otherwise: one first-in, first-out queue and no scheduler. */
#include <assert.h>

#include "rpc/exception.h"
#include "rpc/queue/call_queue.h"

typedef struct fifo {
    rpc_call_queue interface;
    struct rpc_queued_calls calls;
    uint64_t room;
} fifo;

static rpc_offer_outcome offer(rpc_call_queue *queue, rpc_queued_call *call)
{
    fifo *self = (fifo *)queue;
    if (!self->room)
        return RPC_OFFER_FULL;
    self->room--;
    TAILQ_INSERT_TAIL(&self->calls, call, link);
    return RPC_OFFER_QUEUED;
}

static rpc_queued_call *take(rpc_call_queue *queue)
{
    fifo *self = (fifo *)queue;
    rpc_queued_call *call = TAILQ_FIRST(&self->calls);
    TAILQ_REMOVE(&self->calls, call, link);
    self->room++;
    return call;
}

static rpc_call_queue *create_fifo(rpc_host *host, const rpc_queue_settings *settings)
{
    fifo *self = RPC_NEW(&host->heap, fifo);
    *self = (fifo){.interface = {offer, take, rpc_free}, .room = settings->capacity};
    TAILQ_INIT(&self->calls);
    return &self->interface;
}

const rpc_queue_class rpc_fifo_queue = {"java.util.concurrent.LinkedBlockingQueue", create_fifo};

static rpc_scheduler *create_no_scheduler(rpc_host *host, const rpc_queue_settings *settings)
{
    (void)host, (void)settings;
    return NULL;
}

const rpc_scheduler_class rpc_default_scheduler = {RPC_HADOOP "ipc.DefaultRpcScheduler",
                                                   create_no_scheduler};

rpc_queue_settings rpc_queue_defaults(uint64_t capacity, uint32_t levels)
{
    assert(levels >= 1 && levels <= RPC_MAX_LEVELS);
    rpc_queue_settings settings = {
        .capacity = capacity,
        .levels = levels,
        .decay_period_ns = 5 * RPC_SECOND,
        .decay_ppm = RPC_PPM / 2,
        .threshold_whole = INT64_C(1) << (levels - 1),
        .time_weights = {[RPC_LOCK_NONE] = 1, [RPC_LOCK_READ] = 10, [RPC_LOCK_WRITE] = 100},
    };
    for (uint32_t i = 0; i < levels; i++) {
        settings.capacity_weights[i] = 1;
        settings.service_weights[i] = settings.threshold_whole >> i;
        settings.thresholds[i] = INT64_C(1) << i;
        settings.response_limits_ns[i] = 10 * RPC_SECOND * (i + 1);
    }
    return settings;
}
