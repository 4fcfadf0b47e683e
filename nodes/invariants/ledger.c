#include "nodes/invariants/ledger.h"

#include <xxhash.h>

/* Nothing says when an outside client has stopped retrying, so the oldest entries make way. */
enum {
    MAX_ENTRIES = 16384
};

typedef struct ledger_entry {
    rpc_call_entry by_call;
    rpc_map_entry by_op, by_history;
    bool is_in_by_history;
    ledger_write write;
} entry;

typedef struct image {
    rpc_map_entry entry;
    int64_t position;
    uint64_t history;
} image;

static entry *find_by_op(const ledger *self, int64_t op_id)
{
    rpc_map_entry *found = rpc_map_find(&self->by_op, &op_id, sizeof op_id);
    return found ? RPC_OWNER(found, entry, by_op) : NULL;
}

/* A history includes its position, so a write that is the first to reach its own needs no search.
 * With one master all are, which is why the index waits to be needed. */
static entry *find_by_history(ledger *self, rpc_heap *heap, uint64_t history, int64_t position)
{
    if (position > self->furthest_position)
        return NULL;
    for (entry *each; (each = self->first_unindexed);
         self->first_unindexed = rpc_call_index_next(each)) {
        rpc_map_add(&self->by_history, heap, &each->by_history, &each->write.history,
                    sizeof history);
        each->is_in_by_history = true;
    }
    rpc_map_entry *found = rpc_map_find(&self->by_history, &history, sizeof history);
    return found ? RPC_OWNER(found, entry, by_history) : NULL;
}

static void drop(ledger *self, entry *old)
{
    if (!old)
        return;
    if (self->first_unindexed == old)
        self->first_unindexed = rpc_call_index_next(old);
    rpc_call_index_remove(&self->by_call, old);
    if (old->is_in_by_history)
        rpc_map_remove(&self->by_history, &old->by_history);
    if (old->write.op_id)
        rpc_map_remove(&self->by_op, &old->by_op);
    rpc_free(old);
}

void ledger_remove(ledger *self, ledger_write *write)
{
    drop(self, RPC_OWNER(write, entry, write));
}

static void hold(ledger_write *write, const node *master)
{
    write->holders |= master_bit(master);
    write->past_holders |= master_bit(master);
}

static void extend_history(ledger *self, rpc_heap *heap, const node_event *event)
{
    uint64_t *history = &self->histories[event->node->index];
    *history = XXH3_64bits_withSeed(event->name, strlen(event->name), *history);
    *history = XXH3_64bits_withSeed(event->request.bytes, event->request.size,
                                    *history + (uint64_t)event->number);
    entry *known = find_by_history(self, heap, *history, event->number);
    if (known)
        hold(&known->write, event->node);
    if (self->kept.history == *history)
        hold(&self->kept, event->node);
}

static void update_holders(ledger_write *write, const node_event *event)
{
    if (event->kind == EVENT_NODE_DIED) {
        write->holders &= ~master_bit(event->node);
    } else if (event->kind == EVENT_IMAGE_LOADED) {
        if (write->first_image && write->first_image <= event->number)
            hold(write, event->node);
    } else if (write->position <= event->number) {
        if (!(write->holders & master_bit(event->node)))
            write->first_image = 0;
        else if (!write->first_image || event->number < write->first_image)
            write->first_image = event->number;
    }
}

static void save_image(ledger *self, rpc_heap *heap, int64_t position, uint64_t history)
{
    image *saved = rpc_map_find(&self->images, &position, sizeof position);
    if (!saved) {
        bool is_full = rpc_map_count(&self->images) == MAX_ENTRIES;
        saved = is_full ? rpc_map_first(&self->images) : RPC_NEW(heap, image);
        if (is_full)
            rpc_map_remove(&self->images, saved);
        saved->position = position;
        rpc_map_add(&self->images, heap, saved, &saved->position, sizeof position);
    }
    saved->history = history;
}

static void follow_whole_state(ledger *self, invariant_watch *watch, const node_event *event)
{
    uint64_t *history = &self->histories[event->node->index];
    if (event->kind == EVENT_IMAGE_SAVED) {
        save_image(self, watch->heap, event->number, *history);
    } else {
        const image *loaded = rpc_map_find(&self->images, &event->number, sizeof event->number);
        *history = loaded ? loaded->history : 0;
    }
    for (entry *each = rpc_call_index_oldest(&self->by_call); each;
         each = rpc_call_index_next(each))
        update_holders(&each->write, event);
    update_holders(&self->kept, event);
}

bool ledger_follow(ledger *self, invariant_watch *watch, const node_event *event)
{
    if (event->kind == EVENT_OP_ENDED) {
        drop(self, find_by_op(self, event->op_id));
        return false;
    }
    if (!is_judged_master(event->node))
        return false;
    if (!self->masters && (event->kind & (EVENT_WRITE_RAN | EVENT_IMAGE_SAVED)))
        self->masters = event->node->group;
    if (event->node->group != self->masters)
        return false;
    if ((event->kind & (EVENT_WRITE_RAN | EVENT_WRITE_REPLAYED)) && event->number)
        extend_history(self, watch->heap, event);
    else if (event->kind & (EVENT_NODE_DIED | EVENT_IMAGE_SAVED | EVENT_IMAGE_LOADED))
        follow_whole_state(self, watch, event);
    return true;
}

static bool read_call(const node_event *event, rpc_call_key *call)
{
    return event->call && rpc_call_key_of(event->call, call);
}

ledger_write *ledger_add(ledger *self, invariant_watch *watch, const node_event *ran)
{
    rpc_call_key call;
    if (!ran->succeeded || !ran->number || !read_call(ran, &call))
        return NULL;
    uint64_t history = self->histories[ran->node->index];
    drop(self, rpc_call_index_find(&self->by_call, call));
    drop(self, find_by_op(self, ran->op_id));
    drop(self, find_by_history(self, watch->heap, history, ran->number));
    self->furthest_position = RPC_MAX(self->furthest_position, ran->number);
    if (self->by_call.count == MAX_ENTRIES)
        drop(self, rpc_call_index_oldest(&self->by_call));
    entry *added = RPC_NEW(watch->heap, entry);
    ledger_write *write = &added->write;
    *write = (ledger_write){.call_id = call.call_id,
                            .retry_count = ran->call->retry_count,
                            .method = ran->method->name,
                            .master = ran->node,
                            .ran_ns = watch->loop->now_ns,
                            .op_id = ran->op_id,
                            .op_call = ran->op_call,
                            .position = ran->number,
                            .history = history};
    hold(write, ran->node);
    rpc_call_index_add(&self->by_call, added, call);
    if (!self->first_unindexed)
        self->first_unindexed = added;
    if (write->op_id)
        rpc_map_add(&self->by_op, watch->heap, &added->by_op, &write->op_id, sizeof write->op_id);
    return write;
}

/* A client may have given the retry another call id; its op knows better. */
ledger_write *ledger_find(const ledger *self, const node_event *event)
{
    rpc_call_key call;
    entry *found = find_by_op(self, event->op_id);
    if (!found || found->write.op_call != event->op_call)
        found = read_call(event, &call) ? rpc_call_index_find(&self->by_call, call) : NULL;
    return found ? &found->write : NULL;
}

/* Only a retry cache answers one try with the result of another. */
ledger_write *ledger_find_acknowledged(const ledger *self, const node_event *answered)
{
    ledger_write *write = ledger_find(self, answered);
    if (!write || !(write->holders & master_bit(answered->node)) ||
        write->call_id != answered->call->call_id ||
        strcmp(write->method, answered->method->name) != 0)
        return NULL;
    return write->retry_count == answered->call->retry_count ||
                   answered->method->marking == RPC_AT_MOST_ONCE
               ? write
               : NULL;
}

const char *ledger_describe(const invariant_watch *watch, const ledger_write *write)
{
    rpc_arena *arena = &watch->loop->arena;
    return rpc_arena_format(
        arena, "%s (call id %d%s), which %s ran at %s", write->method, write->call_id,
        write->op_id ? rpc_arena_format(arena, ", op %lld", (long long)write->op_id) : "",
        write->master->host.name, invariant_time(watch, write->ran_ns));
}

void ledger_cite(invariant_watch *watch, const ledger_write *write)
{
    invariant_cite_op(watch, write->op_id);
    invariant_cite(watch, write->master, write->ran_ns, "ran %s", write->method);
}
