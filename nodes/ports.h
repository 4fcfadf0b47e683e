/* The Hadoop keys that move a built-in role's ports. Only an address's port is ever used, as the
 * port's number in simulation and in `ipc.<port>` keys; its host is just a name. */
#ifndef NODES_PORTS_H
#define NODES_PORTS_H

#include "nodes/hadoop.h"

/* CONF_KEY_COUNT if no key moves that port. */
conf_key role_port_key(const node_role *role, size_t port_index);
/* A port's number in simulation and in `ipc.<port>` keys: what the settings state, or else the
 * role's own; 0 if the node lacks it. A helper goes by the name of the node that it helps. */
uint16_t group_port(const node_group *group, const char *machine_name, size_t port_index);

#endif
