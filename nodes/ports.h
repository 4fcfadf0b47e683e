/* The Hadoop keys that move a built-in role's ports. Only an address's port is ever used, as the
 * port's number in simulation and in `ipc.<port>` keys; its host is just a name. */
#ifndef NODES_PORTS_H
#define NODES_PORTS_H

#include "nodes/hadoop.h"

/* CONF_KEY_COUNT if no key moves that port. */
conf_key role_port_key(const node_role *role, size_t port_index);
/* 0 if the node's settings leave the port as it is. */
uint16_t node_stated_port(const node *self, size_t port_index);

#endif
