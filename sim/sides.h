/* Which side of a fault each host is on. It takes time and memory only for the hosts that it names,
 * so that a fault on one node costs the same in a cluster of any size. */
#ifndef SIM_SIDES_H
#define SIM_SIDES_H

#include "rpc/heap.h"

enum {
    SIM_SIDE_A = 1,
    SIM_SIDE_B = 2
};

typedef struct sim_named {
    uint32_t host;
    uint32_t side; /* SIM_SIDE_A, SIM_SIDE_B or both */
} sim_named;

/* Zeroed, it has no host on either side. Its owner frees `named`. */
typedef struct sim_sides {
    sim_named *named; /* each host once, in order of id */
    size_t count;
    uint32_t others; /* the side of every host that is not named: either, both or neither */
} sim_sides;

/* Names further hosts. `more` holds sim_named in any order, with any repeats; it is used up. */
void sim_sides_add(sim_sides *sides, rpc_heap *heap, rpc_buffer more);
uint32_t sim_side_of(const sim_sides *sides, uint32_t host);

#endif
