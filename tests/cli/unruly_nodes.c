/* rpcsim with roles that misbehave at 2 s, for cli/test_sweep.sh. */
#include <stdlib.h>

#include "cli/rpcsim.h"
#include "rpc/loop.h"

typedef struct unruly {
    node *self;
    rpc_timer timer;
} unruly;

static void rearm_at_once(void *context)
{
    unruly *state = context;
    rpc_timer_start(&state->self->host, &state->timer, 0, rearm_at_once, state);
}

/* Seeds 2 to 5 each end the run in their own way. */
static void misbehave(void *context)
{
    unruly *state = context;
    volatile uint64_t seed = state->self->host.loop->seed;
    if (seed == 2)
        abort();
    if (seed == 3)
        _Exit(0);
    while (seed == 4)
        continue;
    if (seed == 5)
        rearm_at_once(state);
}

/* Every second run in a process crashes the first node. */
static void remember(void *context)
{
    static unsigned runs;
    if (runs++ % 2)
        node_exit(((unruly *)context)->self->cluster->nodes);
}

static void *start(node *self, rpc_callback *act)
{
    unruly *state = RPC_NEW(&self->host.heap, unruly);
    state->self = self;
    rpc_timer_start(&self->host, &state->timer, 2 * RPC_SECOND, act, state);
    return state;
}

static void *start_fragile(node *self)
{
    return start(self, misbehave);
}

static void *start_global(node *self)
{
    return start(self, remember);
}

static void stop(void *context)
{
    unruly *state = context;
    rpc_timer_stop(&state->self->host, &state->timer);
    rpc_free(state);
}

int main(int argc, char **argv)
{
    static const node_role fragile = {.name = "fragile", .start = start_fragile, .stop = stop};
    static const node_role global = {.name = "global", .start = start_global, .stop = stop};
    static const node_role *const roles[] = {&fragile, &global, NULL};
    return rpcsim_main(argc, argv, &(node_catalog){.roles = roles});
}
