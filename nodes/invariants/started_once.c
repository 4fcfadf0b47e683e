/* No container is started twice, on one node or on two. */
#include "nodes/invariants/invariants.h"

typedef struct started_container {
    rpc_map_entry entry;
    const node *where;
    int64_t when_ns;
    char name[];
} started_container;

static void hear(invariant_watch *watch, const node_event *event)
{
    rpc_map *started = watch->state;
    size_t size = strlen(event->name);
    started_container *first = rpc_map_find(started, event->name, size);
    if (first) {
        invariant_violated(watch, "%s started %s at %s, and %s started it again at %s",
                           first->where->host.name, event->name,
                           invariant_time(watch, first->when_ns), event->node->host.name,
                           invariant_time(watch, watch->loop->now_ns));
        return;
    }
    first = rpc_alloc(watch->heap, sizeof *first + size);
    first->where = event->node;
    first->when_ns = watch->loop->now_ns;
    rpc_map_add(started, watch->heap, first, memcpy(first->name, event->name, size), size);
}

const node_invariant started_once_invariant = {
    .name = "started-once",
    .state_size = sizeof(rpc_map),
    .hears = EVENT_CONTAINER_STARTED,
    .hear = hear,
};
