/* What a cluster is made of: roles, groups of nodes, and the clients' workloads. A layout is
 * filled in once, and is then shared, unchanged, by every run of its scenario. */
#ifndef NODES_LAYOUT_H
#define NODES_LAYOUT_H

#include "nodes/conf.h"
#include "rpc/address.h"
#include "rpc/caller_context.h"
#include "rpc/distribution.h"
#include "rpc/map.h"
#include "rpc/protocol.h"
#include "rpc/timer_queue.h"

typedef struct node node;
typedef struct caller caller;
typedef struct node_group node_group;
typedef struct node_layout node_layout;
typedef struct initial_file initial_file;
typedef struct workload_step workload_step;
typedef struct audit_log audit_log;

enum {
    NODE_MAX_PORTS = 4
};

/* One for each of a role's ports. */
typedef struct node_addresses {
    rpc_address of[NODE_MAX_PORTS];
} node_addresses;

typedef enum role_trait {
    ROLE_MASTER = 1 << 0,    /* is active or standby: takes `active` */
    ROLE_FENCED = 1 << 1,    /* takes `fencing` */
    ROLE_WORKER = 1 << 2,    /* is counted by `workers.GROUP`, as the role it `needs` sees it */
    ROLE_CLIENT = 1 << 3,    /* takes `threads`, `user` and `workload` */
    ROLE_ONE_GROUP = 1 << 4, /* a cluster has at most one group of it */
    ROLE_ONE_NODE = 1 << 5,  /* stands for a whole quorum, so its count is 1 */
    ROLE_IMPLIED = 1 << 6,   /* only layout_complete adds it; a scenario cannot name the role */
    ROLE_RUNS_APPS = 1 << 7, /* takes `application_time` */
    ROLE_ELECTS = 1 << 8,    /* takes `failover` */
    /* Its election never undoes a forced role, so `chaos` forces none unless it names the group. */
    ROLE_STAYS_FORCED = 1 << 9,
    ROLE_OBSERVES = 1 << 10, /* takes `observers` and the fault `observer` */
} role_trait;

/* What a scenario may write for a parameter, and what node_param gives. */
typedef enum param_type {
    PARAM_BOOL,   /* 0 or 1 */
    PARAM_COUNT,  /* a whole number, from 0 */
    PARAM_TIME,   /* nanoseconds */
    PARAM_PERIOD, /* the same, but never 0 */
    PARAM_SIZE,   /* bytes */
    PARAM_RATE,   /* a fraction or percentage, in parts per million */
    PARAM_TEXT,   /* see node_param_text */
} param_type;

/* One key of a group's `params`. */
typedef struct role_param {
    const char *name;
    param_type type;
    const char *fallback; /* as a scenario would write it; NULL: the scenario must give it */
} role_param;

typedef struct param_value {
    int64_t number;
    const char *text;
} param_value;

/* What the faults `standby`, `active`, `failover` and `observer` ask of a master. */
typedef enum master_transition {
    TRANSITION_STANDBY,
    TRANSITION_ACTIVE,
    TRANSITION_TAKE_OVER, /* from whichever of its group is active */
    TRANSITION_OBSERVER,  /* only with ROLE_OBSERVES */
} master_transition;

/* The file is lent for the call, but its `content` must last as long as the run. */
typedef void node_path_visitor(void *context, const initial_file *file);

/* A method that a role is called with: by an op of another name, or else by the cluster itself. */
typedef struct role_traffic {
    const char *method;
    const char *op;                 /* only in scenarios with this op; or NULL */
    const struct node_role *caller; /* without `op`: only in clusters with this role; or NULL */
} role_traffic;

typedef struct node_role {
    const char *name;
    unsigned traits;
    const struct node_role *needs;          /* a role that the cluster must also have, or NULL */
    const rpc_protocol *const *protocols;   /* those it serves, ending with NULL; or NULL */
    uint16_t ports[NODE_MAX_PORTS];         /* in simulation; clients use the first */
    const char *port_names[NODE_MAX_PORTS]; /* needed if there are several */
    /* Optional, in place of `ports`: a port that settings choose, or 0 if the node lacks it. */
    uint16_t (*choose_port)(const conf *settings, const char *node_name, size_t port_index);
    /* Optional, ending with a zeroed row. Chaos watches these methods and those that the workloads'
     * ops are named after; without a list, every method. */
    const role_traffic *traffic;
    const role_param *params; /* ending with a NULL name; or NULL */
    /* Starts one incarnation and returns its state, allocated on the node's host. */
    void *(*start)(node *self);
    /* A clean shutdown: gives back everything that the incarnation holds. */
    void (*stop)(void *state);
    /* Optional. Tells the run what a crash is about to cut short; peers must see none of it. */
    void (*before_crash)(void *state);
    /* Optional. Lists what the node expects in the NameNodes' initial image. */
    void (*list_paths)(const node *self, node_path_visitor *visit, void *context);
    /* Optional. Adds to the layout the groups that this one implies. */
    void (*imply)(node_layout *layout, rpc_heap *heap, node_group *group);
    /* Optional, for masters; without it, transitions are refused. `master` may be down or paused.
     * `done` must run later, whatever came of it. See node_transition_at_once. */
    void (*transition)(node *master, master_transition change, rpc_callback *done, void *context);
} node_role;

typedef enum workload_op_trait {
    OP_TAKES_PATH = 1 << 0,
    OP_TAKES_TO = 1 << 1,     /* `path` and `to` come together or not at all */
    OP_NEEDS_ACTION = 1 << 2, /* `action`: enter, leave or get */
    OP_TAKES_SIZE = 1 << 3,
    OP_TAKES_JOB = 1 << 4,  /* `containers` and `container_time` */
    OP_NEEDS_JOB = 1 << 5,  /* follows a step that submits `containers` */
    OP_AWAITS_JOB = 1 << 6, /* lasts as long as an application makes it */
} workload_op_trait;

#define WORKLOAD_MOST_CONTAINERS 10000
#define WORKLOAD_DEFAULT_CONTAINER_NS (10 * RPC_SECOND)
#define WORKLOAD_DEFAULT_SIZE_BYTES (UINT64_C(1) << 20)

typedef struct workload_op {
    const char *name;
    unsigned traits;
    const node_role *server; /* the role that the cluster must have */
    void (*start)(caller *self, const workload_step *step);
} workload_op;

typedef enum safe_mode_action {
    SAFE_MODE_GET,
    SAFE_MODE_ENTER,
    SAFE_MODE_LEAVE,
} safe_mode_action;

struct workload_step {
    const workload_op *op;
    const char *path; /* NULL: the caller's own paths */
    const char *to;
    safe_mode_action action;
    int32_t containers; /* with OP_TAKES_JOB; 0: the application has no master */
    int64_t container_ns;
    uint64_t size_bytes; /* with OP_TAKES_SIZE: `size`, or WORKLOAD_DEFAULT_SIZE_BYTES */
    int64_t weight;      /* in a mix */
};

typedef enum workload_pace {
    PACE_ONCE,    /* `at` */
    PACE_EVERY,   /* on a schedule */
    PACE_THINK,   /* back to back */
    PACE_POISSON, /* `rate`: a client's arrivals go to whichever of its callers is free */
    PACE_LOGGED,  /* as its `audit_log` says; the steps only name the ops in that */
} workload_pace;

typedef struct workload_line {
    const workload_step *steps; /* `op` makes one */
    size_t step_count;
    workload_pace pace;
    int64_t from_ns;      /* also `at` */
    int64_t until_ns;     /* nothing falls due from here on; at most the run's duration */
    int64_t interval_ns;  /* `every`, `think`, or the mean between one client's arrivals */
    int64_t mix_weight;   /* of all the steps, if a round is one of them; or else 0 */
    bool fresh;           /* each round comes from a new client */
    const audit_log *log; /* see nodes/client/audit/log.h; or NULL */
} workload_line;

typedef struct service_time {
    const rpc_method *method;
    int64_t service_ns;            /* the mean, if it is drawn */
    const rpc_distribution *drawn; /* NULL if it is constant */
    const char *drawn_text;        /* as written */
} service_time;

#define GROUP_NO_ACTIVE (-1)

struct node_group {
    node_group *next;
    const node_group *next_of_role;
    const char *name;
    const node_role *role;
    uint32_t index;      /* among the layout's groups; set by layout_complete */
    uint32_t first_node; /* nodes are numbered through all groups; set by layout_complete */
    uint32_t count;
    uint32_t racks; /* its nodes fill rack1, rack2 and so on evenly, in order; or 0 */
    const conf *conf;
    const param_value *params; /* in the order of the role's */
    /* Set on a group of helper processes, such as `zkfc`: its node i shares the machine of the
     * owner's node i, and is named after it, as in nn1.zkfc. */
    const node_group *owner;
    const node_addresses *addresses;       /* of `count` outside servers, or NULL */
    const node_addresses *fixed_addresses; /* over TCP, for `count` nodes; port 0 is any; or NULL */
    int64_t startup_ns;                    /* from a restart until the process serves */
    const service_time *service_times;
    size_t service_time_count;

    /* Masters. */
    int64_t active; /* index in the group, or GROUP_NO_ACTIVE */
    enum {
        FAILOVER_UNSTATED, /* layout_complete decides from `conf` */
        FAILOVER_AUTOMATIC,
        FAILOVER_MANUAL,
    } failover;
    const bool *observers;     /* by index; NULL if none is listed */
    const conf_fence *fencing; /* NULL: as `conf` says */
    size_t fencing_count;
    int64_t application_ns;

    /* Clients. */
    uint32_t threads;
    const char *user;
    const char *real_user; /* who logs in and acts as `user`; or NULL */
    const char *keytab;    /* of whoever logs in; NULL: the ticket cache */
    bool uses_token;       /* it has only the HDFS delegation token last fetched for `user` */
    rpc_caller_context caller_context;
    const workload_line *workload;
    size_t workload_count;
};

/* From 1; 0 if the group has no racks. */
static inline uint32_t group_rack_of(const node_group *group, uint32_t index)
{
    return group->racks ? (uint32_t)((uint64_t)index * group->racks / group->count) + 1 : 0;
}

/* The index of the group's first node on that rack, or on a later one. */
static inline uint32_t group_rack_start(const node_group *group, uint32_t rack)
{
    return (uint32_t)(((uint64_t)(rack - 1) * group->count + group->racks - 1) / group->racks);
}

/* A file or directory that HDFS holds at time 0, as `files` gives it. */
struct initial_file {
    const char *path;
    const char *owner; /* NULL: the superuser */
    const char *group; /* NULL: its parent's */
    int32_t mode;      /* -1: 755 for a directory, 644 for a file */
    bool is_directory;
    uint64_t size_bytes;
    const uint8_t *content; /* `size_bytes` of it, or NULL for zeroes */
    uint32_t replication;   /* 0: as `dfs.replication` says */
    uint64_t block_bytes;   /* 0: as `dfs.blocksize` says */
};

/* A user who is not listed belongs to no group. */
typedef struct cluster_user {
    const char *name;
    const char *const *groups;
    size_t group_count;
} cluster_user;

struct node_layout {
    node_group *groups; /* in the order written, then the implied ones */
    node_group *last_group;
    rpc_map by_name, by_role;
    uint32_t group_count;
    uint32_t node_count;
    const conf *conf; /* of the scenario as a whole */
    const struct node_catalog *catalog;
    const initial_file *files;
    size_t file_count;
    uint64_t counted_blocks;   /* of `data` */
    const cluster_user *users; /* see nodes/users.h */
    size_t user_count;
};

/* The roles, ops and marks that a scenario can name. Each list ends with NULL. */
typedef struct node_catalog {
    const node_role *const *roles;
    const workload_op *const *ops;
    const char *const *marks;
    const struct node_invariant *const *invariants; /* may be NULL */
    /* For `ipc.<port>.callqueue.impl` and `.scheduler.impl`; see rpc/queue/call_queue.h. */
    const struct rpc_queue_class *const *queues;
    const struct rpc_scheduler_class *const *schedulers;
} node_catalog;

extern const node_catalog hadoop_catalog;

/* Stands for the clients that are not the cluster's own. It is in no layout, and has no nodes. */
extern const node_group outside_group;

/* Appends a group of one node with every default, for the caller to adjust. `name` is borrowed. */
node_group *layout_add_group(node_layout *layout, rpc_heap *heap, const char *name,
                             const node_role *role);

/* Adds what the roles imply, such as `zk` and `journal`, and numbers the nodes. */
void layout_complete(node_layout *layout, rpc_heap *heap);

/* The first group of `role`, or NULL. `next_of_role` leads to the others. */
const node_group *layout_find_role(const node_layout *layout, const node_role *role);
/* How many nodes of `role` a complete layout has, outside servers left out. */
uint32_t layout_count_own(const node_layout *layout, const node_role *role);
/* By name in any letter case, or NULL. Helpers are not found. */
const node_group *layout_find_group(const node_layout *layout, const char *name);
/* Likewise for a node: returns its group, and sets its index in that. */
const node_group *layout_find_node(const node_layout *layout, const char *name, uint32_t *index);
/* Where the number that ends a node's name can start at the earliest. */
size_t layout_number_start(const char *name);

/* nn1 for index 0 of `nn`; nn1.zkfc for index 0 of its helper group `zkfc`. */
char *layout_node_name(rpc_heap *heap, const node_group *group, uint32_t index);

#endif
