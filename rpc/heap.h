/* Memory with an owner. Each block is its own malloc, so ASan sees it, and sits on its heap's
 * list, so that a crash can free whatever a node held. Running out of memory ends the process
 * with status 3; no function here returns NULL. */
#ifndef RPC_HEAP_H
#define RPC_HEAP_H

#include <stdarg.h>
#include <sys/queue.h>

#include "rpc/base.h"

/* A zeroed heap is empty. It must not move while it holds blocks. */
typedef struct rpc_heap {
    LIST_HEAD(, rpc_block) blocks;
} rpc_heap;

#define RPC_ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* Zeroed memory that lives until rpc_free or rpc_heap_sweep. */
RPC_ALLOCATES void *rpc_alloc(rpc_heap *heap, size_t size);
/* Like realloc: `memory` may be NULL, and added bytes are not zeroed. */
RPC_ALLOCATES void *rpc_resize(rpc_heap *heap, void *memory, size_t size);
RPC_ALLOCATES void *rpc_copy(rpc_heap *heap, const void *bytes, size_t size);
RPC_ALLOCATES char *rpc_copy_text(rpc_heap *heap, const char *text);
RPC_ALLOCATES char *rpc_format(rpc_heap *heap, const char *format, ...) RPC_PRINTF(2, 3);
RPC_ALLOCATES char *rpc_vformat(rpc_heap *heap, const char *format, va_list arguments)
    RPC_PRINTF(2, 0);
/* NULL is allowed. */
void rpc_free(void *memory);
/* Frees every block that is left, and returns how many there were. */
size_t rpc_heap_sweep(rpc_heap *heap);
/* Starts to fetch the block that has `depth` newer ones, which should have been fetched. */
void rpc_heap_prefetch(const rpc_heap *heap, size_t depth);

/* Zeroed memory on no heap, to be given to free(). It spares the links of a block that is numerous
 * and already on a list that its owner is sure to empty. */
RPC_ALLOCATES void *rpc_alloc_bare(size_t size);

#define RPC_NEW(heap, type) ((type *)rpc_alloc(heap, sizeof(type)))

/* Growable bytes. A zeroed buffer is empty and holds no memory. */
typedef struct rpc_buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
} rpc_buffer;

/* Adds `size` uninitialised bytes and returns the first. Earlier pointers into it may move. */
static inline uint8_t *rpc_buffer_extend(rpc_buffer *buffer, rpc_heap *heap, size_t size)
{
    size_t needed = buffer->size + size;
    if (needed > buffer->capacity || !buffer->bytes) {
        buffer->capacity = RPC_MAX(needed, 2 * buffer->capacity);
        buffer->bytes = rpc_resize(heap, buffer->bytes, buffer->capacity);
    }
    buffer->size = needed;
    return buffer->bytes + needed - size;
}

void rpc_buffer_append(rpc_buffer *buffer, rpc_heap *heap, const void *bytes, size_t size);
void rpc_buffer_free(rpc_buffer *buffer);

/* Borrowed bytes. */
typedef struct rpc_bytes {
    const uint8_t *bytes;
    size_t size;
} rpc_bytes;

static inline rpc_bytes rpc_buffer_bytes(const rpc_buffer *buffer)
{
    return (rpc_bytes){buffer->bytes, buffer->size};
}

static inline rpc_bytes rpc_bytes_after(rpc_bytes bytes, size_t skipped)
{
    return (rpc_bytes){bytes.bytes + skipped, bytes.size - skipped};
}

#endif
