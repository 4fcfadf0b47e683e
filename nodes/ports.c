#include "nodes/ports.h"

conf_key role_port_key(const node_role *role, size_t port_index)
{
    static const struct {
        const node_role *role;
        size_t port_index;
        conf_key key;
    } ports[] = {
        {&datanode_role, DATANODE_TRANSFER_PORT, CONF_DFS_DATANODE_ADDRESS},
        {&datanode_role, DATANODE_IPC_PORT, CONF_DFS_DATANODE_IPC_ADDRESS},
        {&nodemanager_role, 0, CONF_YARN_NM_ADDRESS},
        {&namenode_role, 0, CONF_DFS_ADDRESS},
        {&zkfc_role, 0, CONF_DFS_ZKFC_PORT},
        {&resourcemanager_role, RM_CLIENT_PORT, CONF_YARN_ADDRESS},
        {&resourcemanager_role, RM_TRACKER_PORT, CONF_YARN_TRACKER_ADDRESS},
        {&resourcemanager_role, RM_ADMIN_PORT, CONF_YARN_ADMIN_ADDRESS},
    };
    for (size_t i = 0; i < RPC_COUNT(ports); i++)
        if (ports[i].role == role && ports[i].port_index == port_index)
            return ports[i].key;
    return CONF_KEY_COUNT;
}

uint16_t node_stated_port(const node *self, size_t port_index)
{
    conf_key key = role_port_key(self->group->role, port_index);
    if (key == CONF_KEY_COUNT)
        return 0;
    const node *named = &self->cluster->nodes[self->host.machine];
    const conf_value *value = conf_at(self->group->conf, key, named->host.name);
    return value && value->number <= UINT16_MAX ? (uint16_t)value->number : 0;
}
