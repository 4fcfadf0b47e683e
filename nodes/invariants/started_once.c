/* No container is started twice, on one node or on two. None is ever forgotten, since a skewed
 * clock or a reused id can bring one back at any time; but of an old one only the id is kept. */
#include <assert.h>

#include "nodes/invariants/invariants.h"
#include "nodes/yarn/containers.h"

#define RECENT_NS RPC_HOUR

typedef struct recent_start {
    rpc_map_entry entry;
    container_key key;
    const node *where;
    int64_t when_ns;
} recent_start;

/* Containers of one attempt, whose numbers follow each other. */
typedef struct container_range {
    container_key first;
    int64_t last_number;
} container_range;

typedef struct started_once {
    rpc_map recent; /* oldest first */
    rpc_buffer old; /* container_ranges, in order */
} started_once;

static container_range *ranges_of(const started_once *self)
{
    return (container_range *)(void *)self->old.bytes;
}

static size_t range_count(const started_once *self)
{
    return self->old.size / sizeof(container_range);
}

static bool is_same_attempt(container_key a, container_key b)
{
    return same_application(a, b) && a.attempt == b.attempt;
}

static bool is_before(container_key a, container_key b)
{
    return a.cluster_timestamp != b.cluster_timestamp ? a.cluster_timestamp < b.cluster_timestamp
           : a.application != b.application           ? a.application < b.application
           : a.attempt != b.attempt                   ? a.attempt < b.attempt
                                                      : a.number < b.number;
}

/* The place of the first range that begins after `key`. */
static size_t place_after(const started_once *self, container_key key)
{
    size_t low = 0, high = range_count(self);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (is_before(key, ranges_of(self)[middle].first))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool is_old(const started_once *self, container_key key)
{
    size_t place = place_after(self, key);
    const container_range *range = place ? &ranges_of(self)[place - 1] : NULL;
    return range && is_same_attempt(range->first, key) && key.number <= range->last_number;
}

static void join_if_adjacent(started_once *self, size_t place)
{
    if (place == 0 || place == range_count(self))
        return;
    container_range *later = &ranges_of(self)[place], *earlier = later - 1;
    if (!is_same_attempt(earlier->first, later->first) ||
        earlier->last_number + 1 != later->first.number)
        return;
    earlier->last_number = later->last_number;
    self->old.size -= sizeof *later;
    memmove(later, later + 1, (range_count(self) - place) * sizeof *later);
}

static void add_old(started_once *self, rpc_heap *heap, container_key key)
{
    size_t place = place_after(self, key), moved = range_count(self) - place;
    rpc_buffer_extend(&self->old, heap, sizeof(container_range));
    container_range *added = &ranges_of(self)[place];
    memmove(added + 1, added, moved * sizeof *added);
    *added = (container_range){key, key.number};
    join_if_adjacent(self, place + 1);
    join_if_adjacent(self, place);
}

static void age(invariant_watch *watch)
{
    started_once *self = watch->state;
    for (recent_start *oldest; (oldest = rpc_map_first(&self->recent)) &&
                               watch->loop->now_ns - oldest->when_ns > RECENT_NS;) {
        add_old(self, watch->heap, oldest->key);
        rpc_map_remove(&self->recent, oldest);
        rpc_free(oldest);
    }
}

static void hear(invariant_watch *watch, const node_event *event)
{
    started_once *self = watch->state;
    int64_t now_ns = watch->loop->now_ns;
    container_key key;
    assert(event->request.size == sizeof key);
    memcpy(&key, event->request.bytes, sizeof key);
    age(watch);
    recent_start *first = rpc_map_find(&self->recent, &key, sizeof key);
    if (first) {
        invariant_violated(watch, "%s started %s at %s, and %s started it again at %s",
                           first->where->host.name, event->name,
                           invariant_time(watch, first->when_ns), event->node->host.name,
                           invariant_time(watch, now_ns));
    } else if (is_old(self, key)) {
        invariant_violated(watch, "%s started %s again at %s, over an hour after its first start",
                           event->node->host.name, event->name, invariant_time(watch, now_ns));
    } else {
        first = RPC_NEW(watch->heap, recent_start);
        *first = (recent_start){.key = key, .where = event->node, .when_ns = now_ns};
        rpc_map_add(&self->recent, watch->heap, first, &first->key, sizeof key);
    }
}

const node_invariant started_once_invariant = {
    .name = "started-once",
    .state_size = sizeof(started_once),
    .hears = EVENT_CONTAINER_STARTED,
    .hear = hear,
};
