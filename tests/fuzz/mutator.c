/* Nearly every change to the bytes of a frame breaks a length, and is refused before any handler
 * sees it. This changes one field, at any depth, and keeps the lengths right. */
#include <arpa/inet.h>

#include "rpc/frame.h"
#include "rpc/random.h"
#include "tests/fuzz/fuzz.h"

enum {
    GROWTH_BYTES = 64,
    TRANSFER_OP_BYTES = 3,
    TRANSFER_VERSION = 28,
};

typedef enum layer {
    LAYER_FRAMES, /* each has an int32 length */
    LAYER_PARTS,  /* each has a varint length */
    LAYER_FIELDS, /* protobuf */
} layer;

typedef struct item {
    rpc_bytes whole;
    size_t tag_size;
    bool is_number;
    rpc_bytes content;
} item;

typedef struct mutator {
    rpc_heap *heap;
    rpc_random random;
} mutator;

void fuzz_append_varint(rpc_buffer *out, rpc_heap *heap, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *rpc_buffer_extend(out, heap, 1) = (uint8_t)(value | 0x80);
    *rpc_buffer_extend(out, heap, 1) = (uint8_t)value;
}

void fuzz_append_delimited(rpc_buffer *out, rpc_heap *heap, rpc_bytes bytes)
{
    fuzz_append_varint(out, heap, bytes.size);
    rpc_buffer_append(out, heap, bytes.bytes, bytes.size);
}

static bool skip_varint(rpc_bytes *rest)
{
    bool has_ended = false;
    for (; rest->size && !has_ended; *rest = rpc_bytes_after(*rest, 1))
        has_ended = rest->bytes[0] < 0x80;
    return has_ended;
}

static bool take_item(rpc_bytes *rest, layer kind, item *taken)
{
    rpc_bytes start = *rest;
    *taken = (item){0};
    if (kind == LAYER_FIELDS) {
        int wire_type = start.bytes[0] & 7;
        taken->is_number = wire_type == PROTOBUF_C_WIRE_TYPE_VARINT;
        if (!skip_varint(rest) ||
            (!taken->is_number && wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED))
            return false;
        taken->tag_size = start.size - rest->size;
    }
    bool is_whole = kind == LAYER_FRAMES
                        ? rpc_frame_take(rest, INT32_MAX, &taken->content) == RPC_FRAME_WHOLE
                    : taken->is_number ? skip_varint(rest)
                                       : rpc_frame_take_part(rest, &taken->content);
    taken->whole = (rpc_bytes){start.bytes, start.size - rest->size};
    return is_whole;
}

static bool one_in(mutator *self, int64_t count)
{
    return rpc_random_below(&self->random, count) == 0;
}

/* False unless `bytes` are such items and nothing else. */
static bool choose_item(mutator *self, rpc_bytes bytes, layer kind, item *chosen)
{
    int64_t count = 0;
    for (item next; bytes.size;) {
        if (!take_item(&bytes, kind, &next))
            return false;
        /* A frame's last part is its request or response. */
        if (one_in(self, ++count) || (kind == LAYER_PARTS && !one_in(self, 4)))
            *chosen = next;
    }
    return count;
}

static uint64_t awkward_number(mutator *self)
{
    static const uint64_t edges[] = {0, 2, 5, 512, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
    uint64_t bits = rpc_random_next(&self->random);
    return one_in(self, 4) ? bits >> rpc_random_below(&self->random, 64)
                           : edges[bits % RPC_COUNT(edges)] + (bits >> 63);
}

static void mutate_bytes(mutator *self, rpc_buffer *out, rpc_bytes bytes)
{
    size_t room = bytes.size + GROWTH_BYTES;
    rpc_buffer_append(out, self->heap, bytes.bytes, bytes.size);
    uint8_t *copy = rpc_buffer_extend(out, self->heap, GROWTH_BYTES) - bytes.size;
    out->size -= room - LLVMFuzzerMutate(copy, bytes.size, room);
}

static bool mutate_layer(mutator *self, rpc_buffer *out, rpc_bytes bytes, layer kind);

static void mutate_item(mutator *self, rpc_buffer *out, const item *chosen, layer kind)
{
    rpc_buffer_append(out, self->heap, chosen->whole.bytes, chosen->tag_size);
    if (chosen->is_number) {
        fuzz_append_varint(out, self->heap, awkward_number(self));
        return;
    }
    rpc_buffer content = {0};
    if (one_in(self, 16) ||
        !mutate_layer(self, &content, chosen->content, RPC_MIN(kind + 1, LAYER_FIELDS)))
        mutate_bytes(self, &content, chosen->content);
    if (kind == LAYER_FRAMES)
        rpc_buffer_append(out, self->heap, &(uint32_t){htonl((uint32_t)content.size)},
                          RPC_LENGTH_BYTES);
    else
        fuzz_append_varint(out, self->heap, content.size);
    rpc_buffer_append(out, self->heap, content.bytes, content.size);
}

/* Drops one item, changes it, or follows it with a changed copy. */
static bool mutate_layer(mutator *self, rpc_buffer *out, rpc_bytes bytes, layer kind)
{
    item chosen = {0};
    if (!choose_item(self, bytes, kind, &chosen))
        return false;
    size_t start = (size_t)(chosen.whole.bytes - bytes.bytes), end = start + chosen.whole.size;
    rpc_buffer_append(out, self->heap, bytes.bytes, one_in(self, 16) ? end : start);
    if (kind != LAYER_FIELDS || !one_in(self, 6))
        mutate_item(self, out, &chosen, kind);
    rpc_buffer_append(out, self->heap, bytes.bytes + end, bytes.size - end);
    return true;
}

void fuzz_mutate_frames(rpc_buffer *out, rpc_heap *heap, rpc_bytes frames, unsigned seed)
{
    mutator self = {heap, {seed}};
    if (frames.size > TRANSFER_OP_BYTES && !frames.bytes[0] &&
        frames.bytes[1] == TRANSFER_VERSION) {
        rpc_buffer_append(out, heap, frames.bytes, TRANSFER_OP_BYTES);
        frames = rpc_bytes_after(frames, TRANSFER_OP_BYTES);
    }
    if (!mutate_layer(&self, out, frames, LAYER_FRAMES) &&
        !mutate_layer(&self, out, frames, LAYER_PARTS))
        mutate_bytes(&self, out, frames);
}
