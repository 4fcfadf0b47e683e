#include "sim/network.h"

#include <assert.h>
#include <stdlib.h>

#include "sim/pointers.h"
#include "sim/socket.h"

void sim_network_init(sim_network *network, rpc_loop *loop, uint32_t host_count,
                      const sim_wire *wire)
{
    network->wire = wire;
    network->loop = loop;
    network->members = rpc_alloc(&loop->heap, (host_count + 1) * sizeof(sim_member));
    network->members[host_count] =
        (sim_member){&network->outside, rpc_random_stream(loop->seed, "jitter", "outside")};
    rpc_host_init(&network->outside, loop, &network->transport, "outside");
    network->outside.id = network->outside.machine = host_count;
    network->links.host_count = host_count + 1;
    TAILQ_INIT(&network->loose);
}

sim_socket *sim_network_any_loose(const sim_network *network)
{
    return (sim_socket *)TAILQ_FIRST(&network->loose);
}

void sim_network_destroy(sim_network *network)
{
    network->wire->destroy(network);
    rpc_free(network->members);
    rpc_free(network);
}

void sim_network_join(sim_network *network, rpc_host *host, const char *name)
{
    assert(network->host_count < network->outside.id);
    rpc_host_init(host, network->loop, &network->transport, name);
    host->id = host->machine = network->host_count++;
    network->members[host->id] =
        (sim_member){host, rpc_random_stream(network->loop->seed, "jitter", name)};
}

bool sim_network_address(sim_network *network, rpc_host *host, rpc_address *address,
                         rpc_problem *problem)
{
    return network->wire->address(network, host, address, problem);
}

void sim_network_run(sim_network *network, int64_t until_ns)
{
    network->wire->run(network, until_ns);
}

void sim_network_rules_changed(sim_network *network)
{
    if (network->wire->rules_changed)
        network->wire->rules_changed(network);
}

static void gather_covered(sim_network *network, const sim_rule *rule,
                           const struct rpc_stream_list *streams, rpc_buffer *covered)
{
    rpc_stream *stream;
    TAILQ_FOREACH(stream, streams, link)
        if (sim_rule_covers(rule, stream->host, ((sim_socket *)stream)->peer_host))
            sim_pointers_add(covered, &network->loop->heap, stream);
}

static int by_serial(const void *left, const void *right)
{
    const sim_socket *a = *(sim_socket *const *)left, *b = *(sim_socket *const *)right;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void sim_network_reset(sim_network *network, const sim_rule *rule)
{
    rpc_buffer covered = {0};
    /* Every connection that it covers has an end on the side that it is filed by. */
    if (rule->filed_side && network->wire->resets_both_ends) {
        gather_covered(network, rule, &network->loose, &covered);
        for (const sim_named *each = rule->sides.named;
             each < rule->sides.named + rule->sides.count; each++)
            if (each->side & rule->filed_side)
                gather_covered(network, rule, &network->members[each->host].host->streams,
                               &covered);
    } else {
        for (uint32_t id = 0; id < network->host_count; id++)
            gather_covered(network, rule, &network->members[id].host->streams, &covered);
    }
    if (covered.size)
        qsort(covered.bytes, sim_pointers_count(&covered), sizeof(sim_socket *), by_serial);
    for (size_t i = 0; i < sim_pointers_count(&covered); i++)
        network->wire->reset(sim_pointers_at(&covered, i));
    rpc_buffer_free(&covered);
}
