#include "rpc/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/problem.h"

enum {
    PAGES_BYTES = 16384
};

/* Two pointers, so the memory after it keeps malloc's alignment. */
struct rpc_block {
    LIST_ENTRY(rpc_block) link;
};

static struct rpc_block *block_of(void *memory)
{
    return (struct rpc_block *)memory - 1;
}

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("rpcsim: out of memory\n", stderr);
        _Exit(RPC_EXIT_MACHINE);
    }
    return memory;
}

void *rpc_alloc_bare(size_t size)
{
    return or_exit(calloc(1, size));
}

static void *adopt(rpc_heap *heap, struct rpc_block *block)
{
    LIST_INSERT_HEAD(&heap->blocks, block, link);
    return block + 1;
}

void *rpc_resize(rpc_heap *heap, void *memory, size_t size)
{
    struct rpc_block *block = memory ? block_of(memory) : NULL;
    if (!block)
        return adopt(heap, or_exit(malloc(sizeof *block + size)));
    LIST_REMOVE(block, link);
    return adopt(heap, or_exit(realloc(block, sizeof *block + size)));
}

/* calloc leaves fresh pages untouched, but is slow for small blocks. */
void *rpc_alloc(rpc_heap *heap, size_t size)
{
    if (size >= PAGES_BYTES)
        return adopt(heap, rpc_alloc_bare(sizeof(struct rpc_block) + size));
    return memset(rpc_resize(heap, NULL, size), 0, size);
}

void *rpc_copy(rpc_heap *heap, const void *bytes, size_t size)
{
    void *copy = rpc_resize(heap, NULL, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *rpc_copy_text(rpc_heap *heap, const char *text)
{
    return rpc_copy(heap, text, strlen(text) + 1);
}

char *rpc_vformat(rpc_heap *heap, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char beginning[256];
    size_t size = (size_t)vsnprintf(beginning, sizeof beginning, format, arguments) + 1;
    char *text = rpc_resize(heap, NULL, size);
    if (size <= sizeof beginning)
        memcpy(text, beginning, size);
    else
        vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *rpc_format(rpc_heap *heap, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = rpc_vformat(heap, format, arguments);
    va_end(arguments);
    return text;
}

void rpc_free(void *memory)
{
    if (!memory)
        return;
    struct rpc_block *block = block_of(memory);
    LIST_REMOVE(block, link);
    free(block);
}

size_t rpc_heap_sweep(rpc_heap *heap)
{
    size_t count = 0;
    for (struct rpc_block *block = LIST_FIRST(&heap->blocks), *next; block; block = next) {
        next = LIST_NEXT(block, link);
        free(block);
        count++;
    }
    LIST_INIT(&heap->blocks);
    return count;
}

void rpc_heap_prefetch(const rpc_heap *heap, size_t depth)
{
    enum {
        USUAL_BLOCK_BYTES = 192
    };
    const struct rpc_block *block = LIST_FIRST(&heap->blocks);
    for (; block && depth; depth--)
        block = LIST_NEXT(block, link);
    rpc_prefetch(block, USUAL_BLOCK_BYTES);
}

void rpc_buffer_append(rpc_buffer *buffer, rpc_heap *heap, const void *bytes, size_t size)
{
    if (size)
        memcpy(rpc_buffer_extend(buffer, heap, size), bytes, size);
}

void rpc_buffer_free(rpc_buffer *buffer)
{
    rpc_free(buffer->bytes);
    *buffer = (rpc_buffer){0};
}
