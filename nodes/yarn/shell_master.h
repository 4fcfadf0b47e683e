/* A simulated application master, in the manner of Hadoop's distributed shell. Its parts are
 * shell_master.c (its talk with the ResourceManager), shell_tasks.c (with the nodes) and
 * shell_clients.c (MRClientProtocol). A new attempt starts the whole job again. */
#ifndef NODES_YARN_SHELL_MASTER_H
#define NODES_YARN_SHELL_MASTER_H

#include "nodes/yarn/nodemanager.h"
#include "proto/yarn_master.pb-c.h"

typedef struct shell_master {
    nm_container *container; /* its own */
    node *self;
    char *user; /* its attempt's name */
    rpc_client *client;
    rpc_credentials credentials;
    rpc_proxy *scheduler;
    rpc_server *server;
    rpc_address address;
    rpc_timer timer;
    int64_t start_ms, finish_ms;
    Yarn__FinalApplicationStatus outcome; /* UNDEFINED while the job runs */

    int32_t response_id;
    bool must_ask;       /* the ResourceManager does not know how many it needs */
    rpc_buffer releases; /* of container_key */
    size_t releases_sent;
    int32_t succeeded;
    rpc_map tasks, nodes;
} shell_master;

/* shell_master.c */
/* Does nothing if the job has an outcome. */
void shell_master_conclude(shell_master *master, Yarn__FinalApplicationStatus outcome);

/* shell_tasks.c */
/* How many more containers it needs. */
int32_t shell_tasks_missing(const shell_master *master);
void shell_tasks_take_news(shell_master *master, const Yarn__AllocateResponse *news);
/* Asks the nodes to stop them all. */
void shell_tasks_stop(shell_master *master);

void shell_tasks_free(shell_master *master);

#endif
