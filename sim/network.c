#include "sim/network.h"

#include <assert.h>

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
    TAILQ_INIT(&network->sockets);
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

void sim_network_reset(sim_network *network, const sim_rule *rule)
{
    sim_socket *socket;
    TAILQ_FOREACH(socket, &network->sockets, link)
        if (socket->open && sim_rule_covers(rule, socket->host, socket->peer_host))
            network->wire->reset(socket);
}
