/* What `zk` and its clients agree on. */
#ifndef NODES_HA_ZK_H
#define NODES_HA_ZK_H

#include "nodes/hadoop.h"
#include "proto/zk.pb-c.h"

/* The ResourceManager that starts active already holds the state store under this epoch. */
enum {
    ZK_FIRST_EPOCH = 1
};

/* Clients choose their session ids, so that `zk` can start with the first active's in place. */
static inline uint64_t zk_session_id(const node *master, uint32_t boots, uint32_t serial)
{
    return (uint64_t)(master->host.id + 1) << 42 | (uint64_t)(boots & 0x3ffff) << 24 |
           (serial & 0xffffff);
}

int64_t zk_session_timeout_ns(const node_group *masters);

/* Like ZooKeeper's client, it gives up on a connection after two thirds of the session timeout. */
rpc_proxy_options zk_proxy_options(const node *self, const node_group *masters);

#endif
