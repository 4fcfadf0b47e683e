#include "rpc/arena.h"

#include <string.h>

/* Debian's clang has this header only with its sanitizer runtime. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

void *rpc_arena_alloc(rpc_arena *arena, size_t size)
{
    size_t rounded = (size + 7) & ~(size_t)7;
    if (rounded > RPC_ARENA_BYTES - arena->used)
        return rpc_alloc(&arena->overflow, size);
    void *memory = arena->bytes + arena->used;
    arena->used += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, rounded);
    return memory;
}

char *rpc_arena_vformat(rpc_arena *arena, const char *format, va_list arguments)
{
    return rpc_vformat(&arena->overflow, format, arguments);
}

char *rpc_arena_format(rpc_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = rpc_arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void rpc_arena_reset(rpc_arena *arena)
{
    /* One memset here costs less than one for each allocation. */
    memset(arena->bytes, 0, arena->used);
    ASAN_POISON_MEMORY_REGION(arena->bytes, arena->used);
    arena->used = 0;
    if (!LIST_EMPTY(&arena->overflow.blocks))
        rpc_heap_sweep(&arena->overflow);
}
