/* A running cluster's nodes, addresses and faults, for programs and for people. */
#include <unistd.h>

#include "cli/serve/serve.h"
#include "scenarios/engine/site_files.h"

static const char *state_of(const node *member)
{
    if (member->group->addresses)
        return "outside";
    if (!member->state)
        return "down";
    if (member->host.freezes)
        return "paused";
    if (member->group->role->traits & ROLE_MASTER)
        return node_role_name(member);
    return "up";
}

static json_t *describe_node(const node *member, rpc_heap *heap)
{
    const node_role *role = member->group->role;
    json_t *described = json_pack("{s:s, s:s}", "role", role->name, "state", state_of(member));
    if (role->ports[0])
        json_object_set_new(described, "address",
                            json_string(site_address(heap, member->addresses[0])));
    if (!role->port_names[0])
        return described;
    json_t *addresses = json_object();
    for (size_t i = 0; i < NODE_MAX_PORTS && role->port_names[i]; i++)
        if (member->addresses[i].port)
            json_object_set_new(addresses, role->port_names[i],
                                json_string(site_address(heap, member->addresses[i])));
    json_object_set_new(described, "addresses", addresses);
    return described;
}

static void describe_strike(void *faults, const sim_strike *strike)
{
    json_array_append_new(faults,
                          json_pack("{s:s, s:s, s:s}", "name", strike->fault->name, "do",
                                    fault_kind_name(strike->kind), "target", strike->target));
}

json_t *status_as_json(serving *self)
{
    rpc_heap heap = {0};
    const node_cluster *cluster = &run_cluster(self->run)->nodes;
    json_t *nodes = json_object(), *faults = json_array();
    for (const node *member = cluster->nodes; member < cluster->nodes + cluster->layout->node_count;
         member++)
        json_object_set_new(nodes, member->host.name, describe_node(member, &heap));
    sim_injector_each_strike(run_injector(self->run), describe_strike, faults);
    int64_t time_ms = (self->loop->now_ns - cluster->origin_ns) / RPC_MS;
    json_t *status =
        json_pack("{s:b, s:o, s:i, s:f, s:s?, s:o, s:o}", "ready", self->is_ready, "dir",
                  json_text(self->directory), "pid", getpid(), "time_s", (double)time_ms / 1e3,
                  "default_fs", site_default_fs(cluster, &heap), "nodes", nodes, "faults", faults);
    rpc_heap_sweep(&heap);
    return status;
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void add_line(rpc_buffer *text, rpc_heap *heap, const char *line)
{
    rpc_buffer_append(text, heap, line, strlen(line));
}

const char *status_as_text(serving *self, rpc_heap *heap)
{
    json_t *status = status_as_json(self);
    rpc_buffer text = {0};
    const char *name;
    const json_t *item;
    json_object_foreach(json_object_get(status, "nodes"), name, item)
        add_line(&text, heap,
                 rpc_format(heap, "%-12s %-16s %-8s %s\n", name, text_of(item, "role"),
                            text_of(item, "state"), text_of(item, "address")));
    size_t index;
    json_array_foreach(json_object_get(status, "faults"), index, item)
        add_line(
            &text, heap,
            rpc_format(heap, "in force: %s %s\n", text_of(item, "do"), text_of(item, "target")));
    json_decref(status);
    rpc_buffer_append(&text, heap, "", 1);
    return (const char *)text.bytes;
}
