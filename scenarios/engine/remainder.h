/* For those who overhear a stream: the start of a frame, kept until the rest of it comes. */
#ifndef SCENARIOS_ENGINE_REMAINDER_H
#define SCENARIOS_ENGINE_REMAINDER_H

#include <string.h>

#include "rpc/heap.h"

/* What is held, and then `bytes`; lent until remainder_keep. It copies only if something is held.
 */
static inline rpc_bytes remainder_join(rpc_buffer *held, rpc_heap *heap, rpc_bytes bytes)
{
    if (!held->size)
        return bytes;
    rpc_buffer_append(held, heap, bytes.bytes, bytes.size);
    return rpc_buffer_bytes(held);
}

/* `unread` is the end of what remainder_join gave. */
static inline void remainder_keep(rpc_buffer *held, rpc_heap *heap, rpc_bytes unread)
{
    if (!unread.size) {
        rpc_buffer_free(held);
    } else if (!held->size) {
        rpc_buffer_append(held, heap, unread.bytes, unread.size);
    } else if (unread.size < held->size) {
        memmove(held->bytes, unread.bytes, unread.size);
        held->size = unread.size;
    }
}

#endif
