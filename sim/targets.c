/* Which hosts a fault's targets stand for at the moment that it fires. */
#include "sim/injector_internal.h"

static bool is_selected(sim_injector *injector, const fault_range *range, uint32_t node)
{
    return node - range->first < range->count &&
           (!range->active_only || injector->cluster->is_active(injector->cluster, node));
}

bool sim_targets_include(sim_injector *injector, const fault_targets *targets, uint32_t node)
{
    for (size_t i = 0; i < targets->range_count; i++)
        if (is_selected(injector, &targets->ranges[i], node))
            return true;
    return false;
}

bool sim_targets_mean_origin(const fault *spec, const fault_targets *targets)
{
    return targets->range_count && targets->ranges == spec->node.ranges;
}

static void note(sim_injector *injector, rpc_buffer *hosts, uint32_t host, uint32_t side)
{
    rpc_buffer_append(hosts, &injector->heap, &(sim_named){host, side}, sizeof(sim_named));
}

const char *sim_targets_mark(const fault_state *state, const fault_targets *targets,
                             fault_origin origin, sim_sides *sides, uint32_t side)
{
    sim_injector *injector = state->injector;
    rpc_buffer hosts = {0};
    bool is_origin =
        origin.node != FAULT_ANY_NODE && sim_targets_mean_origin(state->fault, targets);
    if (is_origin)
        note(injector, &hosts, origin.node, side);
    for (size_t i = 0; !is_origin && i < targets->range_count; i++) {
        const fault_range *range = &targets->ranges[i];
        for (uint32_t node = range->first; node < range->first + range->count; node++)
            if (is_selected(injector, range, node))
                note(injector, &hosts, node, side);
    }
    sim_sides_add(sides, &injector->heap, hosts);

    const char *name = NULL;
    for (size_t i = 0; i < sides->count; i++) {
        const sim_named *each = &sides->named[i];
        if (!(each->side & side) || each->host == injector->network->outside.id)
            continue;
        if (name)
            return targets->text;
        name = injector->network->members[each->host].host->name;
    }
    return name ? name : targets->text;
}

void sim_targets_spread(sim_injector *injector, sim_sides *sides)
{
    rpc_buffer hosts = {0};
    for (size_t i = 0; i < sim_pointers_count(&injector->lodgers); i++) {
        const rpc_host *lodger = sim_pointers_at(&injector->lodgers, i);
        uint32_t side = sim_side_of(sides, lodger->machine);
        if (side && !sim_side_of(sides, lodger->id))
            note(injector, &hosts, lodger->id, side);
    }
    sim_sides_add(sides, &injector->heap, hosts);
}
