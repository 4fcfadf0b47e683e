#include "rpc/loop.h"

#include "rpc/transport.h"

/* The nodes of a cluster with no more timers than this stay in the cache. */
enum {
    CACHED_TIMERS = 512
};

rpc_loop *rpc_loop_create(rpc_heap *heap, uint64_t seed)
{
    rpc_loop *loop = RPC_NEW(heap, rpc_loop);
    loop->seed = seed;
    return loop;
}

void rpc_loop_destroy(rpc_loop *loop)
{
    rpc_arena_reset(&loop->arena);
    rpc_heap_sweep(&loop->timers.memory);
    rpc_heap_sweep(&loop->heap);
    rpc_free(loop);
}

rpc_timer rpc_loop_at(rpc_loop *loop, int64_t due_ns, rpc_callback *callback, void *context)
{
    return rpc_timers_add(&loop->timers, loop->now_ns, due_ns, NULL, callback, context);
}

static bool belongs_to_the_dead(const rpc_timer_slot *slot)
{
    return slot->host && slot->timer < slot->host->first_timer;
}

void rpc_loop_cancel(rpc_loop *loop, rpc_timer *timer)
{
    rpc_timer_slot *slot = rpc_timers_find(&loop->timers, *timer);
    *timer = 0;
    if (!slot)
        return;
    if (slot->host && !belongs_to_the_dead(slot))
        slot->host->timer_count--;
    rpc_timers_cancel(&loop->timers, slot);
}

/* In a large cluster, a node that wakes after a long sleep has left the cache, and waiting for its
 * memory would take longer than its work. So each of the next few is fetched one step further. */
static void prefetch_sleepers(const rpc_loop *loop)
{
    enum {
        NEWEST_BLOCKS = 4,
        CONTEXT_BYTES = 256,
        STREAM_BYTES = 384
    };
    const rpc_timer_slot *slot = rpc_timers_upcoming(&loop->timers, NEWEST_BLOCKS + 1);
    if (!slot)
        return;
    rpc_prefetch(slot, sizeof *slot);
    slot = rpc_timers_upcoming(&loop->timers, NEWEST_BLOCKS);
    if (slot->timer && slot->context)
        rpc_prefetch((const char *)slot->context - CONTEXT_BYTES, 2 * (size_t)CONTEXT_BYTES);
    rpc_prefetch(slot->host, 2 * sizeof *slot->host);
    for (size_t depth = 0; depth < NEWEST_BLOCKS; depth++) {
        const rpc_host *host = rpc_timers_upcoming(&loop->timers, NEWEST_BLOCKS - 1 - depth)->host;
        if (host)
            rpc_heap_prefetch(&host->heap, depth);
        if (host && !depth)
            rpc_prefetch(TAILQ_FIRST(&host->streams), STREAM_BYTES);
    }
}

static void keep_for_thaw(rpc_host *host, rpc_timer_entry entry)
{
    if (!host->late_timers)
        host->late_timers = RPC_NEW(&host->heap, rpc_buffer);
    rpc_buffer_append(host->late_timers, &host->heap, &entry, sizeof entry);
}

bool rpc_loop_fire_next(rpc_loop *loop, int64_t limit_ns)
{
    rpc_timer_entry entry;
    if (loop->stopped || !rpc_timers_pop(&loop->timers, limit_ns, &entry))
        return false;
    if (loop->timers.last_lane && loop->timers.queued > CACHED_TIMERS)
        prefetch_sleepers(loop);
    loop->now_ns = RPC_MAX(loop->now_ns, entry.due_ns);
    rpc_timer_slot *slot = rpc_timers_find(&loop->timers, entry.timer);
    rpc_timer_slot timer = *slot;
    if (belongs_to_the_dead(slot)) {
        rpc_timers_release(&loop->timers, slot);
    } else if (timer.host && timer.host->freezes) {
        keep_for_thaw(timer.host, entry);
    } else {
        rpc_timers_release(&loop->timers, slot);
        if (timer.host)
            timer.host->timer_count--;
        timer.callback(timer.context);
        rpc_arena_reset(&loop->arena);
    }
    return true;
}
