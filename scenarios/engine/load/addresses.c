/* A group's `address` and `port`: one item for each node, which is either a single value or a map
 * from the names of the role's ports. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scenarios/engine/load/loader.h"

typedef rpc_address address_reader(loader *self, const tree_entry *entry);

static rpc_address read_address(loader *self, const tree_entry *entry)
{
    const char *text = load_text(self, entry);
    char *port_text = rpc_copy_text(self->heap, text);
    const char *host = strsep(&port_text, ":");
    bool has_port = port_text && !port_text[strspn(port_text, "0123456789")];
    unsigned long port = has_port ? strtoul(port_text, NULL, 10) : 0;
    uint32_t ip = RPC_LOOPBACK;
    if (port < 1 || port > UINT16_MAX ||
        (strcasecmp(host, "localhost") != 0 && !rpc_ip_parse(host, &ip)) || !ip)
        load_refuse(
            self, entry->value,
            "`%.80s` is not an IPv4 address or localhost with a port, such as 127.0.0.1:8020",
            text);
    return (rpc_address){ip, (uint16_t)port};
}

static rpc_address read_port(loader *self, const tree_entry *entry)
{
    return (rpc_address){RPC_LOOPBACK, (uint16_t)load_count(self, entry, 1, UINT16_MAX)};
}

static rpc_address claim(loader *self, const tree_entry *entry, address_reader *read)
{
    rpc_address address = read(self, entry);
    const char *key = rpc_format(self->heap, "%u:%u", address.ip, address.port);
    if (names_claim(self->heap, &self->addresses, key, key))
        load_refuse(self, entry->value, "two nodes have the address `%s`", entry->value->text);
    return address;
}

static node_addresses *load_each(loader *self, const tree_entry *entry, const node_group *group,
                                 address_reader *read)
{
    size_t count = load_item_count(entry);
    if (count != group->count)
        load_refuse(self, entry->value, "`count` is %u, so `%s` must list as many, not %zu",
                    group->count, entry->key->text, count);
    name_list port_names = {group->role->port_names, 0};
    while (port_names.count < NODE_MAX_PORTS && port_names.names[port_names.count])
        port_names.count++;
    node_addresses *all = LOAD_ARRAY(self, node_addresses, count);
    for (size_t i = 0; i < count; i++) {
        tree_entry item = load_item(entry, i);
        if (item.value->kind != TREE_MAP || !port_names.count) {
            all[i].of[0] = claim(self, &item, read);
            continue;
        }
        TREE_FOREACH(named, item.value)
            all[i].of[load_choose(self, named->key, "port", named->key->text, port_names)] =
                claim(self, named, read);
    }
    return all;
}

/* The ports of an outside server that are not given share the first that is, if the role always
 * has them. */
void load_addresses(loader *self, const tree_entry *entry, node_group *group)
{
    node_addresses *all = load_each(self, entry, group, read_address);
    for (uint32_t i = 0; i < group->count; i++) {
        rpc_address *ports = all[i].of;
        size_t first = 0;
        while (first < NODE_MAX_PORTS && !ports[first].port)
            first++;
        if (first == NODE_MAX_PORTS)
            load_refuse(self, load_item(entry, i).value, "an outside server needs an address");
        for (size_t j = 0; j < NODE_MAX_PORTS; j++)
            if (!ports[j].port && group->role->ports[j])
                ports[j] = ports[first];
    }
    group->addresses = all;
    if (!self->loaded->outside_place)
        self->loaded->outside_place = load_place(self, entry->key);
}

void load_ports(loader *self, const tree_entry *entry, node_group *group)
{
    group->fixed_addresses = load_each(self, entry, group, read_port);
}
