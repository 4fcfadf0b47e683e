#include "nodes/hdfs/blocks/block_list.h"

#include "rpc/message.h"

enum {
    FINALIZED = 0,
    STATE_MASK = 0xf,
    SIZE_BITS = 48, /* those above are reserved */
    FINALIZED_FIELDS = 3,
    ALL_FIELDS = 4
};

/* A varint may be split between two buffers. */
typedef struct varint_reader {
    const ProtobufCBinaryData *buffers;
    size_t buffers_left;
    size_t offset;
} varint_reader;

static bool read_varint(varint_reader *reader, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        for (; reader->buffers_left && reader->offset == reader->buffers->len; reader->buffers++) {
            reader->buffers_left--;
            reader->offset = 0;
        }
        if (!reader->buffers_left)
            return false;
        uint8_t byte = reader->buffers->data[reader->offset++];
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static reported_replica *decode_buffers(const Hdfs__StorageBlockReport *report, rpc_arena *arena,
                                        size_t *count)
{
    size_t total_bytes = 0;
    for (size_t i = 0; i < report->n_blocks_buffers; i++)
        total_bytes += report->blocks_buffers[i].len;
    if (report->number_of_blocks > total_bytes / ALL_FIELDS)
        return NULL;
    *count = report->number_of_blocks;
    reported_replica *replicas = rpc_arena_alloc(arena, *count * sizeof *replicas);
    varint_reader reader = {report->blocks_buffers, report->n_blocks_buffers, 0};
    for (size_t i = 0; i < *count; i++) {
        uint64_t id, size, stamp, state;
        if (!read_varint(&reader, &id) || !read_varint(&reader, &size) ||
            !read_varint(&reader, &stamp) || !read_varint(&reader, &state))
            return NULL;
        replicas[i] = (reported_replica){(id >> 1) ^ (0 - (id & 1)), stamp,
                                         size & ((UINT64_C(1) << SIZE_BITS) - 1),
                                         (state & STATE_MASK) == FINALIZED};
    }
    return replicas;
}

static reported_replica *decode_longs(const uint64_t *longs, size_t length, rpc_arena *arena,
                                      size_t *count)
{
    if (length && (length < 2 || longs[0] > length || longs[1] > length))
        return NULL;
    size_t finalized = length ? longs[0] : 0, others = length ? longs[1] : 0;
    size_t others_start = 2 + FINALIZED_FIELDS * (finalized + 1);
    size_t needed = others ? others_start + ALL_FIELDS * others : others_start - FINALIZED_FIELDS;
    if (length && length < needed)
        return NULL;
    *count = finalized + others;
    reported_replica *replicas = rpc_arena_alloc(arena, *count * sizeof *replicas);
    for (size_t i = 0; i < *count; i++) {
        const uint64_t *fields = i < finalized
                                     ? &longs[2 + FINALIZED_FIELDS * i]
                                     : &longs[others_start + ALL_FIELDS * (i - finalized)];
        replicas[i] = (reported_replica){fields[0], fields[2], fields[1],
                                         i < finalized || fields[3] == FINALIZED};
    }
    return replicas;
}

reported_replica *block_list_decode(const Hdfs__StorageBlockReport *report, rpc_arena *arena,
                                    size_t *count)
{
    return report->has_number_of_blocks
               ? decode_buffers(report, arena, count)
               : decode_longs(report->blocks, report->n_blocks, arena, count);
}

Hdfs__Block *block_message(rpc_arena *arena, uint64_t id, uint64_t stamp, uint64_t size_bytes)
{
    Hdfs__Block *block = rpc_message_new(arena, &hdfs__block__descriptor);
    block->block_id = id;
    block->gen_stamp = stamp;
    block->has_num_bytes = true;
    block->num_bytes = size_bytes;
    return block;
}

Hdfs__BlockCommand *block_command(rpc_arena *arena, Hdfs__BlockCommand__Action action,
                                  const block_map *blocks, size_t room)
{
    Hdfs__BlockCommand *command = rpc_message_new(arena, &hdfs__block_command__descriptor);
    command->action = action;
    command->block_pool_id = (char *)blocks->cluster.pool_id;
    command->blocks = rpc_arena_alloc(arena, room * sizeof *command->blocks);
    return command;
}
