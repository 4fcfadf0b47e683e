/* No container is started twice, on one node or on two. None is ever forgotten, since a skewed
 * clock or a reused id can bring one back at any time; but of an old one only the id is kept. */
#include <bsd/sys/tree.h>
#include <ctype.h>
#include <stdlib.h>
#include <xxhash.h>

#include "nodes/invariants/invariants.h"

#define RECENT_NS RPC_HOUR

enum {
    MOST_DIGITS = 18
};

/* A name, split before the number that ends it. An attempt's containers have one stem. */
typedef struct container_id {
    uint64_t stem; /* a hash, which covers the name's length too */
    int64_t number;
} container_id;

typedef struct recent_start {
    rpc_map_entry entry;
    container_id id;
    const node *where;
    int64_t when_ns;
} recent_start;

typedef struct id_range {
    RB_ENTRY(id_range) link;
    container_id first;
    int64_t last_number;
} id_range;

typedef struct started_once {
    rpc_map recent; /* oldest first */
    RB_HEAD(id_ranges, id_range) old;
} started_once;

/* Ranges that overlap are equal, so a range of one id finds the range that holds it. */
static int compare_ranges(const id_range *a, const id_range *b)
{
    if (a->first.stem != b->first.stem)
        return a->first.stem < b->first.stem ? -1 : 1;
    return (a->first.number > b->last_number) - (a->last_number < b->first.number);
}

RB_GENERATE_INTERNAL(id_ranges, id_range, link, compare_ranges, __attribute__((unused)) static)

static container_id id_of(const char *name)
{
    size_t size = strlen(name), stem_size = size;
    while (stem_size && size - stem_size < MOST_DIGITS && isdigit((uint8_t)name[stem_size - 1]))
        stem_size--;
    return (container_id){XXH3_64bits_withSeed(name, stem_size, size),
                          strtoll(name + stem_size, NULL, 10)};
}

static id_range *find_old(started_once *self, uint64_t stem, int64_t number)
{
    id_range wanted = {.first = {stem, number}, .last_number = number};
    return RB_FIND(id_ranges, &self->old, &wanted);
}

static void add_old(started_once *self, rpc_heap *heap, container_id id)
{
    id_range *below = find_old(self, id.stem, id.number - 1);
    id_range *above = find_old(self, id.stem, id.number + 1);
    id_range joined = {.first = below ? below->first : id,
                       .last_number = above ? above->last_number : id.number};
    if (below)
        rpc_free(RB_REMOVE(id_ranges, &self->old, below));
    if (above)
        rpc_free(RB_REMOVE(id_ranges, &self->old, above));
    RB_INSERT(id_ranges, &self->old, rpc_copy(heap, &joined, sizeof joined));
}

static void age(invariant_watch *watch)
{
    started_once *self = watch->state;
    for (recent_start *oldest; (oldest = rpc_map_first(&self->recent)) &&
                               watch->loop->now_ns - oldest->when_ns > RECENT_NS;) {
        add_old(self, watch->heap, oldest->id);
        rpc_map_remove(&self->recent, oldest);
        rpc_free(oldest);
    }
}

static void hear(invariant_watch *watch, const node_event *event)
{
    started_once *self = watch->state;
    int64_t now_ns = watch->loop->now_ns;
    container_id id = id_of(event->name);
    age(watch);
    recent_start *first = rpc_map_find(&self->recent, &id, sizeof id);
    if (first) {
        invariant_violated(watch, "%s started %s at %s, and %s started it again at %s",
                           first->where->host.name, event->name,
                           invariant_time(watch, first->when_ns), event->node->host.name,
                           invariant_time(watch, now_ns));
    } else if (find_old(self, id.stem, id.number)) {
        invariant_violated(watch, "%s started %s again at %s, over an hour after its first start",
                           event->node->host.name, event->name, invariant_time(watch, now_ns));
    } else {
        first = RPC_NEW(watch->heap, recent_start);
        *first = (recent_start){.id = id, .where = event->node, .when_ns = now_ns};
        rpc_map_add(&self->recent, watch->heap, first, &first->id, sizeof id);
    }
}

const node_invariant started_once_invariant = {
    .name = "started-once",
    .state_size = sizeof(started_once),
    .hears = EVENT_CONTAINER_STARTED,
    .hear = hear,
};
