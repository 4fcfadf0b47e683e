/* Shared by the NodeManager's parts: nodemanager.c (its heartbeats), nm_containers.c (what it
 * runs), nm_service.c (ContainerManagementProtocol) and localizer.c (LocalizationProtocol). A
 * container is a timer, or a simulated master, in the NodeManager's own process. No command is ever
 * executed. */
#ifndef NODES_YARN_NODEMANAGER_H
#define NODES_YARN_NODEMANAGER_H

#include "nodes/yarn/tokens.h"

/* Before it has registered, and while it resyncs, it starts no container. */
#define NO_RM_IDENTIFIER (-1)

enum {
    NM_CONTAINER_PORT,
    NM_SPARE_PORT /* stands for those of the localizers and masters, which have no fixed number */
};

typedef struct nodemanager nodemanager;

typedef struct nm_container {
    rpc_map_entry entry;
    container_key key;
    nodemanager *nm;
    Yarn__ContainerTokenIdentifier *grant; /* kept */
    Yarn__ContainerLaunchContext *launch;  /* kept */
    launch_plan plan;
    bool is_complete;
    int32_t exit_status;
    const char *diagnostics; /* a constant */
    rpc_timer timer;
    struct localizer *localizer;
    size_t localized_count;
    struct shell_master *master;
} nm_container;

/* Made when it is first called, so that an idle node pays for none of it. */
typedef struct nm_work {
    rpc_server *server;
    rpc_server *localization; /* or NULL */
    rpc_address localization_address;
    rpc_map containers;
    rpc_buffer old_nm_keys; /* of yarn_key: those that the masters of its containers may hold */
} nm_work;

struct nodemanager {
    node *self;
    const char *host_name;
    rpc_client *client;
    rpc_proxy *tracker;
    rpc_timer timer;
    int32_t response_id;
    bool has_phase;
    bool has_keys;
    node_keys keys;
    int64_t interval_ns;
    int64_t heartbeat_sent_ns;
    nm_work *work; /* or NULL */
    int64_t rm_identifier;
    rpc_listener *listener;
    rpc_dotted_ip ip;
};

/* nm_containers.c */
nm_container *nm_find_container(const nodemanager *nm, container_key key);
/* Whether it was started here, and its token could still be valid. */
bool nm_has_started(const nodemanager *nm, container_key key);
/* Copies both messages. */
void nm_start(nodemanager *nm, const Yarn__ContainerTokenIdentifier *grant,
              const Yarn__ContainerLaunchContext *launch, launch_plan plan);
void nm_container_localized(nm_container *container);
/* Does nothing to one that has completed. Not for use inside a reply to its master. */
void nm_container_end(nm_container *container, int32_t exit_status, const char *diagnostics);
/* In scratch memory. */
Yarn__ContainerStatus *nm_container_status(const nm_container *container);
void nm_list_statuses(nodemanager *nm, Yarn__NodeStatus *status);
void nm_list_for_recovery(nodemanager *nm, Yarn__RegisterNodeManagerRequest *request);
void nm_obey(nodemanager *nm, const Yarn__NodeHeartbeatResponse *response);
void nm_drop_work(nodemanager *nm);
/* Listens on a free port, and gives its address. Ports are reused, since over TCP each one holds a
 * descriptor for the rest of the run. */
rpc_address nm_listen_anywhere(node *self, rpc_server *server);
void nm_return_port(node *self, rpc_address address);

/* nm_service.c */
rpc_accept_callback nm_accept;
/* Call before the NM key changes. */
void nm_retire_key(nodemanager *nm);

/* localizer.c */
void localizer_start(nm_container *container);
void localizer_stop(nm_container *container);

/* shell_master.c */
void shell_master_start(nm_container *container);
void shell_master_stop(nm_container *container);

#endif
