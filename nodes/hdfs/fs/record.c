#include "nodes/hdfs/fs/record.h"

#include <arpa/inet.h>
#include <string.h>

static void append_length(rpc_buffer *records, rpc_heap *heap, size_t size)
{
    uint32_t length = htonl((uint32_t)size);
    rpc_buffer_append(records, heap, &length, sizeof length);
}

void fs_record_append(rpc_buffer *records, rpc_heap *heap, const void *message)
{
    append_length(records, heap, protobuf_c_message_get_packed_size(message));
    rpc_message_append(records, heap, message);
}

void fs_record_append_bytes(rpc_buffer *records, rpc_heap *heap, rpc_bytes record)
{
    append_length(records, heap, record.size);
    if (record.size)
        rpc_buffer_append(records, heap, record.bytes, record.size);
}

bool fs_record_take_bytes(rpc_bytes *records, rpc_bytes *record)
{
    uint32_t length;
    if (records->size < sizeof length)
        return false;
    memcpy(&length, records->bytes, sizeof length);
    *record = (rpc_bytes){records->bytes + sizeof length, ntohl(length)};
    if (record->size > records->size - sizeof length)
        return false;
    *records = rpc_bytes_after(*records, sizeof length + record->size);
    return true;
}

void *fs_record_take(rpc_bytes *records, rpc_arena *arena, const ProtobufCMessageDescriptor *type)
{
    rpc_bytes record;
    return fs_record_take_bytes(records, &record) ? rpc_message_decode(arena, type, record) : NULL;
}
