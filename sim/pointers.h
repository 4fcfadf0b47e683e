/* A buffer as a list of borrowed pointers, in the order that they were added. */
#ifndef SIM_POINTERS_H
#define SIM_POINTERS_H

#include <string.h>

#include "rpc/heap.h"

static inline size_t sim_pointers_count(const rpc_buffer *list)
{
    return list->size / sizeof(void *);
}

static inline void *sim_pointers_at(const rpc_buffer *list, size_t position)
{
    return ((void **)(void *)list->bytes)[position];
}

static inline void sim_pointers_add(rpc_buffer *list, rpc_heap *heap, void *pointer)
{
    rpc_buffer_append(list, heap, (void *)&pointer, sizeof pointer);
}

/* `pointer` must be in the list. */
static inline void sim_pointers_remove(rpc_buffer *list, const void *pointer)
{
    size_t position = 0;
    while (sim_pointers_at(list, position) != pointer)
        position++;
    size_t offset = position * sizeof pointer;
    list->size -= sizeof pointer;
    memmove(list->bytes + offset, list->bytes + offset + sizeof pointer, list->size - offset);
}

#endif
