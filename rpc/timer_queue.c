#include "rpc/timer_queue.h"

#include <assert.h>
#include <string.h>

/* A handle is the timer's sequence number above its slot's index. */
enum {
    SLOT_BITS = 24,
    ARITY = 4,
    MOST_OVERTAKEN = 32,
    KEPT_BYTES = 16384
};
#define SLOT_MASK ((UINT64_C(1) << SLOT_BITS) - 1)
#define SOON_NS (500 * RPC_US) /* longer than a usual delivery or service time */
#define LANE_NS (20 * RPC_MS)  /* shorter timers are seldom periodic */

static rpc_timer_entry *entries(const rpc_buffer *heap)
{
    return (rpc_timer_entry *)(void *)heap->bytes;
}

static size_t length(const rpc_buffer *heap)
{
    return heap->size / sizeof(rpc_timer_entry);
}

static rpc_timer_slot *slots(const rpc_timer_queue *queue)
{
    return (rpc_timer_slot *)(void *)queue->slots.bytes;
}

/* One wide comparison, which compiles without branches. */
static bool before(rpc_timer_entry a, rpc_timer_entry b)
{
    __extension__ typedef unsigned __int128 wide;
    return ((wide)(uint64_t)a.due_ns << 64 | a.timer) < ((wide)(uint64_t)b.due_ns << 64 | b.timer);
}

static void push(rpc_timer_queue *queue, rpc_buffer *heap, rpc_timer_entry entry)
{
    size_t hole = length(heap);
    rpc_buffer_extend(heap, &queue->memory, sizeof entry);
    rpc_timer_entry *all = entries(heap);
    for (; hole > 0 && before(entry, all[(hole - 1) / ARITY]); hole = (hole - 1) / ARITY)
        all[hole] = all[(hole - 1) / ARITY];
    all[hole] = entry;
}

static void replace_first(rpc_buffer *heap, rpc_timer_entry entry)
{
    rpc_timer_entry *all = entries(heap), *end = all + length(heap), *hole = all;
    for (size_t child = 1; child < length(heap); child = (size_t)(hole - all) * ARITY + 1) {
        rpc_timer_entry *least = all + child;
        if (end - least >= ARITY) {
            rpc_timer_entry *rival = least + 2 + before(least[3], least[2]);
            least += before(least[1], least[0]);
            least += (rival - least) * before(*rival, *least);
        } else {
            for (rpc_timer_entry *other = least + 1; other < end; other++)
                least = before(*other, *least) ? other : least;
        }
        if (!before(*least, entry))
            break;
        *hole = *least;
        hole = least;
    }
    *hole = entry;
}

static void remove_first(rpc_buffer *heap)
{
    heap->size -= sizeof(rpc_timer_entry);
    if (heap->size)
        replace_first(heap, entries(heap)[length(heap)]);
}

static void push_soon(rpc_timer_queue *queue, rpc_timer_entry entry)
{
    if (queue->soon_has_hole)
        replace_first(&queue->soon, entry);
    else
        push(queue, &queue->soon, entry);
    queue->soon_has_hole = false;
}

static void close_hole(rpc_timer_queue *queue)
{
    if (queue->soon_has_hole)
        remove_first(&queue->soon);
    queue->soon_has_hole = false;
}

static const rpc_timer_entry *lane_front(const rpc_timer_lane *lane)
{
    return entries(&lane->entries) + lane->taken;
}

static void consider_long(rpc_timer_queue *queue, rpc_timer_entry entry, rpc_timer_lane *lane)
{
    if (queue->first_long.timer && !before(entry, queue->first_long))
        return;
    queue->first_long = entry;
    queue->first_lane = lane;
}

static void find_first_long(rpc_timer_queue *queue)
{
    queue->first_long = queue->later.size ? *entries(&queue->later) : (rpc_timer_entry){0};
    queue->first_lane = NULL;
    for (uint64_t left = queue->busy_lanes; left; left &= left - 1) {
        rpc_timer_lane *lane = &queue->lanes[__builtin_ctzll(left)];
        consider_long(queue, *lane_front(lane), lane);
    }
}

/* False if its place is too far from the lane's end. */
static bool join_lane(rpc_timer_queue *queue, rpc_timer_lane *lane, rpc_timer_entry entry)
{
    size_t hole = length(&lane->entries);
    if (hole > lane->taken + MOST_OVERTAKEN &&
        before(entry, entries(&lane->entries)[hole - 1 - MOST_OVERTAKEN]))
        return false;
    rpc_buffer_extend(&lane->entries, &queue->memory, sizeof entry);
    rpc_timer_entry *all = entries(&lane->entries);
    for (; hole > lane->taken && before(entry, all[hole - 1]); hole--)
        all[hole] = all[hole - 1];
    all[hole] = entry;
    queue->busy_lanes |= UINT64_C(1) << (lane - queue->lanes);
    return true;
}

static void push_long(rpc_timer_queue *queue, int64_t delay_ns, rpc_timer_entry entry)
{
    rpc_timer_lane *lane = &queue->lanes[63 - __builtin_clzll((uint64_t)delay_ns)];
    if (delay_ns < LANE_NS || !join_lane(queue, lane, entry)) {
        push(queue, &queue->later, entry);
        lane = NULL;
    }
    consider_long(queue, entry, lane);
}

/* As a large cluster starts, its timers pass through many lanes. */
static void give_back_room(rpc_timer_queue *queue, rpc_buffer *buffer)
{
    size_t wanted = RPC_MAX(buffer->size + buffer->size / 2, KEPT_BYTES);
    if (buffer->capacity < 2 * wanted)
        return;
    buffer->bytes = rpc_resize(&queue->memory, buffer->bytes, wanted);
    buffer->capacity = wanted;
}

/* Moves what is left of the lane to its start, without the cancelled if asked. */
static void pack_lane(rpc_timer_queue *queue, rpc_timer_lane *lane, bool drops_cancelled)
{
    rpc_timer_entry *all = entries(&lane->entries);
    size_t left = length(&lane->entries) - lane->taken, kept = drops_cancelled ? 0 : left;
    if (lane->taken)
        memmove(all, all + lane->taken, left * sizeof *all);
    for (size_t i = kept; i < left; i++)
        if (rpc_timers_find(queue, all[i].timer))
            all[kept++] = all[i];
    lane->entries.size = kept * sizeof *all;
    lane->taken = 0;
    give_back_room(queue, &lane->entries);
    if (!kept)
        queue->busy_lanes &= ~(UINT64_C(1) << (lane - queue->lanes));
}

rpc_timer rpc_timers_add(rpc_timer_queue *queue, int64_t now_ns, int64_t due_ns, rpc_host *host,
                         rpc_callback *callback, void *context)
{
    size_t index = queue->slots.size / sizeof(rpc_timer_slot);
    if (queue->first_free) {
        index = queue->first_free - 1;
        queue->first_free = slots(queue)[index].next_free;
    } else {
        assert(index <= SLOT_MASK);
        rpc_buffer_extend(&queue->slots, &queue->memory, sizeof(rpc_timer_slot));
    }
    rpc_timer_entry entry = {due_ns, ++queue->started << SLOT_BITS | index};
    slots(queue)[index] = (rpc_timer_slot){entry.timer, callback, {context}, host};
    queue->queued++;
    if (due_ns - now_ns < SOON_NS)
        push_soon(queue, entry);
    else
        push_long(queue, due_ns - now_ns, entry);
    return entry.timer;
}

void rpc_timers_put_back(rpc_timer_queue *queue, rpc_timer_entry entry)
{
    queue->queued++;
    push_soon(queue, entry);
}

static const rpc_timer_entry *first_entry(rpc_timer_queue *queue)
{
    close_hole(queue);
    const rpc_timer_entry *soon = queue->soon.size ? entries(&queue->soon) : NULL;
    return !queue->first_long.timer || (soon && before(*soon, queue->first_long))
               ? soon
               : &queue->first_long;
}

static void take_first_long(rpc_timer_queue *queue)
{
    rpc_timer_lane *lane = queue->last_lane = queue->first_lane;
    if (!lane)
        remove_first(&queue->later);
    else if (4 * ++lane->taken >= length(&lane->entries))
        pack_lane(queue, lane, false);
    find_first_long(queue);
}

bool rpc_timers_pop(rpc_timer_queue *queue, int64_t limit_ns, rpc_timer_entry *entry)
{
    for (const rpc_timer_entry *first; (first = first_entry(queue)) && first->due_ns <= limit_ns;) {
        *entry = *first;
        queue->queued--;
        queue->last_lane = NULL;
        if (first == &queue->first_long)
            take_first_long(queue);
        else
            queue->soon_has_hole = true;
        if (rpc_timers_find(queue, entry->timer))
            return true;
        queue->cancelled -= queue->cancelled > 0;
    }
    return false;
}

const rpc_timer_slot *rpc_timers_upcoming(const rpc_timer_queue *queue, size_t distance)
{
    const rpc_timer_lane *lane = queue->last_lane;
    if (!lane || lane->taken + distance >= length(&lane->entries))
        return NULL;
    return &slots(queue)[lane_front(lane)[distance].timer & SLOT_MASK];
}

int64_t rpc_timers_next_ns(rpc_timer_queue *queue)
{
    const rpc_timer_entry *first = first_entry(queue);
    return first ? first->due_ns : RPC_NEVER;
}

rpc_timer_slot *rpc_timers_find(const rpc_timer_queue *queue, rpc_timer timer)
{
    if (!timer)
        return NULL;
    rpc_timer_slot *slot = &slots(queue)[timer & SLOT_MASK];
    return slot->timer == timer ? slot : NULL;
}

void rpc_timers_release(rpc_timer_queue *queue, rpc_timer_slot *slot)
{
    slot->next_free = queue->first_free;
    queue->first_free = (uint32_t)(slot->timer & SLOT_MASK) + 1;
    slot->timer = 0;
}

/* Rebuilds in place: each push writes at or before the entry just read. */
static void drop_cancelled(rpc_timer_queue *queue, rpc_buffer *heap)
{
    size_t count = length(heap);
    heap->size = 0;
    for (size_t i = 0; i < count; i++)
        if (rpc_timers_find(queue, entries(heap)[i].timer))
            push(queue, heap, entries(heap)[i]);
}

void rpc_timers_cancel(rpc_timer_queue *queue, rpc_timer_slot *slot)
{
    rpc_timers_release(queue, slot);
    if (++queue->cancelled < 64 + queue->queued / 2)
        return;
    close_hole(queue);
    drop_cancelled(queue, &queue->soon);
    drop_cancelled(queue, &queue->later);
    queue->queued = length(&queue->soon) + length(&queue->later);
    for (rpc_timer_lane *lane = queue->lanes; lane < queue->lanes + RPC_COUNT(queue->lanes);
         lane++) {
        pack_lane(queue, lane, true);
        queue->queued += length(&lane->entries);
    }
    find_first_long(queue);
    queue->cancelled = 0;
}

rpc_timer rpc_timers_watermark(const rpc_timer_queue *queue)
{
    return (queue->started + 1) << SLOT_BITS;
}
