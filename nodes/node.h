/* A node of a running cluster, as its role sees it: a host, settings, peers and a disk. */
#ifndef NODES_NODE_H
#define NODES_NODE_H

#include "nodes/observer.h"
#include "rpc/map.h"
#include "rpc/proxy.h"
#include "rpc/server.h"

#define HADOOP_VERSION "3.4.2"

typedef struct node_cluster node_cluster;
struct node_cluster {
    const node_layout *layout;
    node *nodes; /* numbered as the layout says */
    node_observer *observer;
    bool is_simulated;
    bool uses_default_service_times;
    /* Whether DataNodes keep the bytes of blocks, or only their sizes and read back zeroes. */
    bool stores_bytes;
    const char *superuser;                       /* who the daemons run as */
    struct initial_placement *initial_placement; /* made when nodes/hdfs first needs it */
    struct cluster_logins *logins;               /* made when nodes/security first needs it */
    int64_t origin_ns;                           /* when the workloads' time 0 is */

    /* Whether a new connection from one could reach the other's machine just now. */
    bool (*can_reach)(node_cluster *self, const node *from, const node *to);
    /* Loads the links between them with bytes that are not really sent, and gives their time. */
    int64_t (*carry_ns)(node_cluster *self, const node *from, const node *to, size_t size);
};

/* A machine's site files and group database. */
typedef struct node_files {
    const conf *conf;
    const cluster_user *users;
    size_t user_count;
} node_files;

typedef struct node_setting {
    const char *name;
    const char *value;
} node_setting;

/* An operator's change to them. A user who is listed has just those groups from then on. */
typedef struct node_edit {
    const node_setting *settings; /* their values are valid */
    size_t setting_count;
    const cluster_user *users;
    size_t user_count;
} node_edit;

struct node {
    rpc_host host;
    node_cluster *cluster;
    const node_group *group;
    void *state;    /* the role's; NULL while the process is down */
    uint32_t index; /* in its group */
    uint32_t boots; /* 1 in the incarnation that began at time 0 */
    bool active;    /* masters only */
    bool observer;  /* a standby that serves reads */
    int64_t active_since_ns;
    rpc_timer fate;                        /* a start or death that is about to happen */
    rpc_address addresses[NODE_MAX_PORTS]; /* for the role's ports */
    /* Outlives crashes, and is swept when the run ends. `durable` is the role's root in it. */
    rpc_heap disk;
    void *durable;
    rpc_random *service_draws; /* on `disk`: one for each of the group's service times; or NULL */
    const node_files *files;   /* NULL until they are edited */
    const node_files *files_at_start; /* what `files` was when the incarnation began */
    struct node_guard *guard; /* one block on the host, or NULL; see nodes/security/guard.h */
};

/* For whoever runs the cluster. Each does nothing if the node is already so. */
void node_start(node *self);
/* Starts it after its group's start-up time. */
void node_restart(node *self);
void node_crash(node *self, rpc_death death);
/* A clean shutdown at the end of a run. Returns how many resources the role failed to give back. */
size_t node_shut_down(node *self);

/* The running process sees it only if it reads its files again. `edit` must outlast the run. */
void node_edit_files(node *self, const node_edit *edit);

/* For roles. */

/* Ends the process, as a crash would, once the current callback has returned. */
void node_exit(node *self);
void node_note(node *self, const char *format, ...) RPC_PRINTF(2, 3);
void node_log_address(node *self, const char *what, size_t port_index);
void node_set_active(node *self, bool active);
void node_set_observer(node *self, bool observer);
/* Of a running master: "active", "standby" or "observer". */
const char *node_role_name(const node *self);
/* A `transition` for masters that need only their `active` changed. It does nothing if a node
 * that it would change is paused, or if `master` is down. */
void node_transition_at_once(node *master, master_transition change, rpc_callback *done,
                             void *context);

/* `index` is the parameter's place in the role's `params`. The text is lent for the run. */
int64_t node_param(const node *self, size_t index);
const char *node_param_text(const node *self, size_t index);

/* One copy for the whole run of a text that many nodes keep, such as a cluster's id. Do not change
 * or free it. */
char *node_share_text(node *self, const char *text);

/* For workers. */
void node_heartbeat_answered(node *self, int64_t sent_ns);
/* The time until the next heartbeat. A run starts all its workers at once, which a real cluster
 * does not, so the first gaps of a run spread a group evenly over the interval. */
int64_t node_heartbeat_gap_ns(node *self, int64_t interval_ns, bool *has_phase);

/* The settings that this incarnation started with. */
static inline const conf *node_settings(const node *self)
{
    return self->files_at_start ? self->files_at_start->conf : self->group->conf;
}

static inline int64_t node_conf(const node *self, conf_key key)
{
    return conf_get(node_settings(self), key);
}

/* The files as they stand, for a refresh to read. What they point to lasts for the run. */
node_files node_files_now(const node *self);
node_files node_files_at_start(const node *self);
/* NULL for a user who is not listed. */
const cluster_user *node_files_user(const node_files *files, const char *name);

/* Whether this is the incarnation that holds the scenario's first role of active. */
bool node_starts_active(const node *self);

node *node_at(const node *self, const node_group *group, uint32_t index);
/* The first node of `role`, or NULL. */
node *node_find(const node *self, const node_role *role);
/* The node of exactly that name, or NULL. Helpers are not found. */
node *node_named(const node *self, const char *name);
/* The helper process of `role` that shares this node's machine, or NULL. */
node *node_helper(const node *self, const node_role *role);
/* The running master of `group` that says it is active, or NULL; of several, the newest. */
node *node_active_in(const node *self, const node_group *group);
/* See group_port in nodes/ports.h. */
uint16_t node_port(const node *self, size_t port_index);
rpc_endpoint node_endpoint(const node *server, size_t port_index);

/* A server with the node's `ipc.*` settings and service times. */
rpc_server *node_create_server(node *self, size_t port_index, int64_t handlers);
/* For a node that stands for a quorum, which the `ipc.*` settings of Hadoop daemons must not limit.
 */
rpc_server *node_create_quorum_server(node *self);
/* If the port cannot be had, the run stops. */
void node_listen(node *self, rpc_server *server, size_t port_index);
/* The same for a protocol of the node's own; it then gives NULL. */
rpc_listener *node_listen_for_streams(node *self, size_t port_index, rpc_accept_callback *accept,
                                      void *context);

/* The node's `ipc.*` settings, with no servers yet and no retry of calls. */
rpc_proxy_options node_proxy_options(const node *self, const rpc_protocol *protocol);
/* These fill in the servers: one, or a whole group in order. */
rpc_proxy *node_proxy_to(rpc_client *client, rpc_proxy_options options, const node *server,
                         size_t port_index);
rpc_proxy *node_proxy_to_group(node *self, rpc_client *client, rpc_proxy_options options,
                               const node_group *servers, size_t port_index);

#endif
