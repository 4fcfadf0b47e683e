#include "scenarios/engine/rehearsal.h"

#include <inttypes.h>
#include <string.h>

#include "sim/socket.h"

typedef struct delivery {
    int64_t at_ns;
    uint64_t digest; /* of this one and all before it */
    uint32_t from, to, size;
    sim_segment_kind kind;
} delivery;

struct rehearsal {
    sim_wire wire; /* stands in for `watched` */
    const sim_wire *watched;
    rpc_heap *heap;
    rpc_buffer deliveries;
    const char **names; /* by host id, for those that the first run saw */
    bool is_comparing;
    size_t compared;
    const char *difference;
};

rehearsal *rehearsal_create(rpc_heap *heap)
{
    rehearsal *self = RPC_NEW(heap, rehearsal);
    self->heap = heap;
    return self;
}

static const char *describe(rehearsal *self, const delivery *event)
{
    static const char *const kinds[] = {
        [SIM_SYN] = "SYN", [SIM_SYN_ACK] = "SYN-ACK", [SIM_ACK] = "ACK",          [SIM_DATA] = "",
        [SIM_FIN] = "FIN", [SIM_RST] = "RST",         [SIM_GAVE_UP] = "a timeout"};
    if (!event)
        return "nothing more";
    return rpc_format(self->heap, "%s from %s to %s at %" PRId64 ".%09" PRId64 "s",
                      event->kind == SIM_DATA ? rpc_format(self->heap, "%u bytes", event->size)
                                              : kinds[event->kind],
                      self->names[event->from], self->names[event->to], event->at_ns / RPC_SECOND,
                      event->at_ns % RPC_SECOND);
}

/* `second` is NULL at the end of the second run. */
static void compare(rehearsal *self, const delivery *second)
{
    const delivery *first = self->compared < self->deliveries.size / sizeof *first
                                ? (delivery *)(void *)self->deliveries.bytes + self->compared
                                : NULL;
    self->compared++;
    if (self->difference || (first && second ? first->digest == second->digest : first == second))
        return;
    const char *was = describe(self, first), *is = describe(self, second);
    self->difference = rpc_format(self->heap, "event %zu was %s, and the second time %s",
                                  self->compared, was, strcmp(was, is) ? is : "held other bytes");
}

static uint32_t note_name(rehearsal *self, const rpc_host *host)
{
    if (!self->names[host->id])
        self->names[host->id] = rpc_copy_text(self->heap, host->name);
    return host->id;
}

static void arrive(sim_socket *from, const sim_segment *segment)
{
    const sim_network *network = sim_network_of(from);
    rehearsal *self = RPC_OWNER(network->wire, rehearsal, wire);
    delivery event = {network->loop->now_ns,
                      network->digest,
                      note_name(self, from->stream.host),
                      note_name(self, from->peer_host),
                      (uint32_t)segment->size,
                      segment->kind};
    if (self->is_comparing)
        compare(self, &event);
    else
        rpc_buffer_append(&self->deliveries, self->heap, &event, sizeof event);
    self->watched->arrive(from, segment);
}

void rehearsal_watch(rehearsal *self, sim_network *network)
{
    self->is_comparing = self->watched != NULL;
    if (!self->is_comparing)
        self->names = rpc_alloc(self->heap, (network->outside.id + 1) * sizeof *self->names);
    self->watched = network->wire;
    self->wire = *network->wire;
    self->wire.arrive = arrive;
    network->wire = &self->wire;
}

const char *rehearsal_difference(rehearsal *self)
{
    compare(self, NULL);
    return self->difference;
}
