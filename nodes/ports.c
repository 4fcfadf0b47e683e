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
        {&resourcemanager_role, RM_SCHEDULER_PORT, CONF_YARN_SCHEDULER_ADDRESS},
    };
    for (size_t i = 0; i < RPC_COUNT(ports); i++)
        if (ports[i].role == role && ports[i].port_index == port_index)
            return ports[i].key;
    return CONF_KEY_COUNT;
}

uint16_t group_port(const node_group *group, const char *machine_name, size_t port_index)
{
    const node_role *role = group->role;
    conf_key key = role_port_key(role, port_index);
    const conf_value *stated =
        key == CONF_KEY_COUNT ? NULL : conf_at(group->conf, key, machine_name);
    if (stated && stated->number)
        return (uint16_t)stated->number;
    return role->choose_port ? role->choose_port(group->conf, machine_name, port_index)
                             : role->ports[port_index];
}
