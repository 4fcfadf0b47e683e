#include "nodes/hdfs/fs/packed.h"

#include <string.h>

static fs_packed *allocate(rpc_heap *heap, size_t size)
{
    if (!size)
        return NULL;
    fs_packed *packed = rpc_alloc(heap, sizeof *packed + size);
    packed->size = size;
    return packed;
}

fs_packed *fs_packed_from_bytes(rpc_heap *heap, rpc_bytes encoded)
{
    fs_packed *packed = allocate(heap, encoded.size);
    if (packed)
        memcpy(packed->bytes, encoded.bytes, encoded.size);
    return packed;
}

void fs_packed_replace(fs_packed **slot, rpc_heap *heap, const void *message)
{
    fs_packed *packed = allocate(heap, protobuf_c_message_get_packed_size(message));
    if (packed)
        protobuf_c_message_pack(message, packed->bytes);
    rpc_free(*slot);
    *slot = packed;
}

rpc_bytes fs_packed_bytes(const fs_packed *packed)
{
    return packed ? (rpc_bytes){packed->bytes, packed->size} : (rpc_bytes){(const uint8_t *)"", 0};
}

bool fs_packed_equal(const fs_packed *a, const fs_packed *b)
{
    return a && b ? a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0 : a == b;
}
