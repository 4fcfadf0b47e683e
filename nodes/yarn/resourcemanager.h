/* Shared by the ResourceManager's parts: resourcemanager.c (its life and roles), applications.c
 * (their state machine), rm_clients.c (ApplicationClientProtocol) and rm_nodes.c
 * (ResourceTracker). A standby holds no applications and no nodes. */
#ifndef NODES_YARN_RESOURCEMANAGER_H
#define NODES_YARN_RESOURCEMANAGER_H

#include "nodes/ha/elector.h"
#include "nodes/liveness.h"
#include "nodes/yarn/state_store.h"
#include "proto/yarn_client.pb-c.h"

typedef struct resourcemanager resourcemanager;
TAILQ_HEAD(application_list, application);

typedef struct managed_node {
    worker worker;
    int32_t response_id; /* of the last reply */
    uint32_t slots;
    uint32_t application_count;
    struct application_list applications;
} managed_node;

typedef struct application {
    rpc_map_entry entry;
    int64_t key[2];
    resourcemanager *rm;
    /* Also what the state store keeps. It points to `id` and to strings of the application's own.
     */
    Yarn__ApplicationReport report;
    Yarn__ApplicationId id;
    rpc_timer timer;
    rpc_incoming *held_submission;
    TAILQ_ENTRY(application) link; /* waiting, on a node, or completed */
} application;

struct resourcemanager {
    ha_target ha; /* first, so that one context serves every protocol */
    node *self;
    rpc_server *servers[NODE_MAX_PORTS];
    rpc_client *client;
    elector *elector; /* NULL unless the group elects */
    rpc_timer out_of_contact;
    state_store *store;
    bool is_activating;

    int64_t cluster_timestamp;
    int32_t last_application_id;
    liveness nodes;
    rpc_map applications;
    struct application_list waiting, completed;
    size_t completed_count;
};

/* applications.c */
application *rm_find_application(const resourcemanager *rm, const Yarn__ApplicationId *id);
application *rm_submit(resourcemanager *rm, const Yarn__ApplicationSubmissionContext *context,
                       const char *user);
void rm_recover_application(void *context, rpc_bytes stored);
void rm_forget_applications(resourcemanager *rm);
/* A node's heartbeat finishes what has run its time there, and starts what is waiting. */
void rm_schedule_on(resourcemanager *rm, managed_node *host);
/* What ran on the node is lost, and waits for another. */
void rm_vacate(managed_node *host);

/* rm_nodes.c */
void rm_watch_nodes(resourcemanager *rm);
/* The record of a node that a recovered application runs on, and that is yet to register. */
managed_node *rm_expect_node(resourcemanager *rm, const char *name);

#endif
