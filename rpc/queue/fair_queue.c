/* Hadoop's FairCallQueue with its WeightedRoundRobinMultiplexer: one bounded queue for each level,
 * served in turn by weight. */
#include <assert.h>

#include "rpc/exception.h"
#include "rpc/queue/call_queue.h"

typedef struct fair_level {
    struct rpc_queued_calls calls;
    uint64_t room;
    int64_t weight;
} fair_level;

typedef struct fair_queue {
    rpc_call_queue interface;
    uint32_t level_count;
    uint32_t turn; /* the level that is being served */
    int64_t served_in_turn;
    fair_level levels[];
} fair_queue;

/* A full level spills into the next. A blocked reader waits for the last level alone. */
static rpc_offer_outcome offer(rpc_call_queue *queue, rpc_queued_call *call)
{
    fair_queue *self = (fair_queue *)queue;
    uint32_t last = self->level_count - 1;
    for (uint32_t i = call->was_refused ? last : RPC_MIN(call->level, last); i <= last; i++) {
        fair_level *level = &self->levels[i];
        if (level->room) {
            level->room--;
            TAILQ_INSERT_TAIL(&level->calls, call, link);
            return RPC_OFFER_QUEUED;
        }
    }
    return call->level >= last ? RPC_OFFER_FULL : RPC_OFFER_TRY_LATER;
}

/* An empty level still uses up its turn, which goes to the best level that has a call. */
static rpc_queued_call *take(rpc_call_queue *queue)
{
    fair_queue *self = (fair_queue *)queue;
    fair_level *level = &self->levels[self->turn];
    if (++self->served_in_turn == level->weight) {
        self->served_in_turn = 0;
        self->turn = (self->turn + 1) % self->level_count;
    }
    for (uint32_t i = 0; TAILQ_EMPTY(&level->calls); i++)
        level = &self->levels[i];
    rpc_queued_call *call = TAILQ_FIRST(&level->calls);
    TAILQ_REMOVE(&level->calls, call, link);
    level->room++;
    return call;
}

static rpc_call_queue *create(rpc_host *host, const rpc_queue_settings *settings)
{
    fair_queue *self = rpc_alloc(&host->heap, sizeof *self + settings->levels * sizeof(fair_level));
    self->interface = (rpc_call_queue){offer, take, rpc_free};
    self->level_count = settings->levels;
    uint64_t shares = 0;
    for (uint32_t i = 0; i < settings->levels; i++)
        shares += (uint64_t)settings->capacity_weights[i];
    assert(shares > 0 && shares <= settings->capacity);
    for (uint32_t i = 0; i < settings->levels; i++) {
        fair_level *level = &self->levels[i];
        TAILQ_INIT(&level->calls);
        level->room = settings->capacity / shares * (uint64_t)settings->capacity_weights[i];
        level->weight = settings->service_weights[i];
    }
    self->levels[0].room += settings->capacity % shares;
    return &self->interface;
}

const rpc_queue_class rpc_fair_queue = {RPC_HADOOP "ipc.FairCallQueue", create};
