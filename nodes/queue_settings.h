/* The call queue and scheduler that Hadoop's `ipc.<port>.*` keys choose for a port. */
#ifndef NODES_QUEUE_SETTINGS_H
#define NODES_QUEUE_SETTINGS_H

#include "nodes/node.h"

typedef struct queue_source {
    const conf *settings;
    const node_catalog *catalog;
    uint16_t port;
    int64_t handlers;
    rpc_problem *problem;
    char refused_key[128]; /* written back, as the settings spell it */
} queue_source;

/* False if the keys name an unknown class or do not fit together. `chosen` borrows from them. */
bool queue_settings_read(queue_source *source, rpc_queueing *chosen);

/* The same for one of a node's ports. */
bool node_read_queueing(const node *self, const conf *settings, size_t port_index, int64_t handlers,
                        rpc_queueing *chosen, rpc_problem *problem);

#endif
