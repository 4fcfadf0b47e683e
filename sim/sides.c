#include "sim/sides.h"

#include <stdlib.h>

static int compare_hosts(const void *left, const void *right)
{
    const sim_named *a = left, *b = right;
    return (a->host > b->host) - (a->host < b->host);
}

void sim_sides_add(sim_sides *sides, rpc_heap *heap, rpc_buffer more)
{
    if (!more.size)
        return;
    if (sides->count)
        rpc_buffer_append(&more, heap, sides->named, sides->count * sizeof(sim_named));
    rpc_free(sides->named);
    sim_named *named = sides->named = (sim_named *)(void *)more.bytes;
    size_t count = more.size / sizeof *named;
    qsort(named, count, sizeof *named, compare_hosts);
    sides->count = 1;
    for (size_t i = 1; i < count; i++) {
        if (named[i].host == named[sides->count - 1].host)
            named[sides->count - 1].side |= named[i].side;
        else
            named[sides->count++] = named[i];
    }
}

uint32_t sim_side_of(const sim_sides *sides, uint32_t host)
{
    if (!sides->count || host < sides->named->host || host > sides->named[sides->count - 1].host)
        return sides->others;
    const sim_named *named = bsearch(&(sim_named){.host = host}, sides->named, sides->count,
                                     sizeof *named, compare_hosts);
    return named ? named->side : sides->others;
}
