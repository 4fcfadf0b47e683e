#include "rpc/shared.h"

typedef struct shared_bytes {
    rpc_map_entry entry;
    size_t holders;
    uint8_t bytes[];
} shared_bytes;

const void *rpc_share(rpc_loop *loop, const void *bytes, size_t size)
{
    shared_bytes *copy =
        rpc_map_obtain(&loop->shared, &loop->heap, offsetof(shared_bytes, bytes), bytes, size);
    copy->holders++;
    return copy->bytes;
}

void rpc_unshare(rpc_loop *loop, const void *shared)
{
    shared_bytes *copy = shared ? RPC_OWNER(shared, shared_bytes, bytes) : NULL;
    if (!copy || --copy->holders)
        return;
    rpc_map_remove(&loop->shared, copy);
    rpc_free(copy);
}
