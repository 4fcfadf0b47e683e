/* Scratch memory that is given back all at once: decoded messages, and replies being built. */
#ifndef RPC_ARENA_H
#define RPC_ARENA_H

#include "rpc/heap.h"

enum {
    RPC_ARENA_BYTES = 32768
};

/* A zeroed arena is ready. It must not move once used. */
typedef struct rpc_arena {
    size_t used;
    rpc_heap overflow;
    _Alignas(8) uint8_t bytes[RPC_ARENA_BYTES];
} rpc_arena;

/* Zeroed memory that lives until the next reset. */
RPC_ALLOCATES void *rpc_arena_alloc(rpc_arena *arena, size_t size);
RPC_ALLOCATES char *rpc_arena_format(rpc_arena *arena, const char *format, ...) RPC_PRINTF(2, 3);
RPC_ALLOCATES char *rpc_arena_vformat(rpc_arena *arena, const char *format, va_list arguments)
    RPC_PRINTF(2, 0);
void rpc_arena_reset(rpc_arena *arena);

#endif
