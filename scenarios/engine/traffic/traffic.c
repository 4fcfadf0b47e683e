#include "nodes/node.h"
#include "scenarios/engine/traffic/internal.h"

static traffic *of_watcher(sim_watcher *watcher)
{
    return RPC_OWNER(watcher, traffic, watcher);
}

/* What the socket sends. NULL if the connection is new and `may_add` is false. */
static flow *flow_from(traffic *self, const sim_socket *socket, bool may_add)
{
    const rpc_stream *stream = &socket->stream;
    uint64_t local = rpc_address_key(stream->local),
             peer = rpc_address_key(rpc_stream_peer_address(stream));
    uint64_t key[] = {RPC_MIN(local, peer), RPC_MAX(local, peer)};
    size_t side = local > peer;
    conversation *found = rpc_map_find(&self->conversations, key, sizeof key);
    if (!found && !may_add)
        return NULL;
    if (!found) {
        found = RPC_NEW(self->heap, conversation);
        memcpy(found->key, key, sizeof key);
        found->number = ++self->conversation_count;
        flow *out = &found->flows[side], *in = &found->flows[!side];
        *out = (flow){.conversation = found,
                      .back = in,
                      .sender = socket->stream.host,
                      .from = stream->local};
        *in = (flow){.conversation = found,
                     .back = out,
                     .sender = socket->peer_host,
                     .from = rpc_stream_peer_address(stream)};
        rpc_map_add(&self->conversations, self->heap, found, found->key, sizeof key);
    }
    if (may_add)
        found->flows[side].socket = socket;
    return &found->flows[side];
}

static bool is_outside(const traffic *self, const rpc_host *host)
{
    return host == &self->network->outside || RPC_OWNER(host, node, host)->group->addresses;
}

static void carried(sim_watcher *watcher, const sim_socket *from, sim_segment_kind kind,
                    rpc_bytes bytes)
{
    traffic *self = of_watcher(watcher);
    if (is_outside(self, from->stream.host) || (!self->capture && !bytes.size))
        return;
    flow *way = flow_from(self, from, true);
    uint8_t *shown = NULL;
    if (self->capture) {
        self->blanked.size = 0;
        shown = memset(rpc_buffer_extend(&self->blanked, self->heap, bytes.size), 0, bytes.size);
    }
    if (bytes.size)
        messages_read(self, way, bytes, shown);
    if (self->capture)
        capture_add(self->capture, way, kind, rpc_buffer_bytes(&self->blanked));
}

static void received(sim_watcher *watcher, const sim_socket *to, rpc_bytes bytes)
{
    traffic *self = of_watcher(watcher);
    flow *out = flow_from(self, to, true);
    if (is_outside(self, to->peer_host))
        messages_read(self, out->back, bytes, NULL);
}

static void revealed(sim_watcher *watcher, const sim_socket *socket, rpc_revealed kind,
                     rpc_bytes plain)
{
    traffic *self = of_watcher(watcher);
    if (kind == RPC_WRAPPED_OUT)
        messages_read_unwrapped(self, flow_from(self, socket, true), plain);
    else if (kind == RPC_WRAPPED_IN && is_outside(self, socket->peer_host))
        messages_read_unwrapped(self, flow_from(self, socket, true)->back, plain);
}

static void finished(sim_watcher *watcher, const sim_socket *socket)
{
    traffic *self = of_watcher(watcher);
    flow *way = flow_from(self, socket, false);
    if (!way || way->socket != socket)
        return;
    way->socket = NULL;
    if (way->back->socket)
        return;
    rpc_map_remove(&self->conversations, way->conversation);
    rpc_heap_sweep(&way->conversation->heap);
    rpc_free(way->conversation);
}

traffic *traffic_watch(rpc_heap *heap, sim_network *network, store *results,
                       const char *capture_path, rpc_problem *problem)
{
    traffic *self = RPC_NEW(heap, traffic);
    *self = (traffic){.watcher = {carried, received, revealed, finished},
                      .heap = heap,
                      .network = network,
                      .results = results};
    if (capture_path && !(self->capture = capture_open(heap, network->loop, capture_path, problem)))
        return NULL;
    network->watcher = &self->watcher;
    return self;
}

void traffic_finish(traffic *self, rpc_problem *problem)
{
    if (!self)
        return;
    for (conversation *each = rpc_map_first(&self->conversations); each; each = rpc_map_next(each))
        rpc_heap_sweep(&each->heap);
    if (self->capture)
        capture_close(self->capture, problem);
}
