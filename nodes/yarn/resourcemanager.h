/* Shared by the ResourceManager's parts: resourcemanager.c (its life and roles), applications.c
 * (their state machine), scheduler.c (where they run), rm_nodes.c (ResourceTracker), the files of
 * attempt.h (masters) and those of rm_clients.h (ApplicationClientProtocol). A standby holds no
 * applications and no nodes. */
#ifndef NODES_YARN_RESOURCEMANAGER_H
#define NODES_YARN_RESOURCEMANAGER_H

#include "nodes/ha/elector.h"
#include "nodes/liveness.h"
#include "nodes/yarn/rm_security.h"
#include "nodes/yarn/state_store.h"
#include "nodes/yarn/tokens.h"
#include "proto/yarn_client.pb-c.h"
#include "proto/yarn_store.pb-c.h"

#define APP_STATE(name) YARN__YARN_APPLICATION_STATE__##name
#define NODE_STATE(name) YARN__NODE_STATE__NS_##name
#define APP_ID_FORMAT "application_%lld_%04d"
#define APP_ID_PARTS(id_holder) (long long)(id_holder)->cluster_timestamp, (id_holder)->id

/* The queues of a capacity scheduler that nobody has configured. */
#define ROOT_QUEUE "root"
#define LEAF_QUEUE_NAME "default"
#define LEAF_QUEUE ROOT_QUEUE "." LEAF_QUEUE_NAME

typedef struct resourcemanager resourcemanager;
typedef struct attempt attempt;
TAILQ_HEAD(application_list, application);

typedef struct resources {
    int64_t memory_mb;
    int64_t cores;
} resources;

/* Every container takes one core. A negative `count` takes them away. */
static inline void resources_add(resources *sum, int64_t memory_mb, int64_t count)
{
    sum->memory_mb += count * memory_mb;
    sum->cores += count;
}

typedef struct managed_node {
    worker worker; /* named after its host */
    int32_t port, http_port;
    Yarn__NodeState state; /* NEW while it is only expected */
    int32_t response_id;   /* of the last reply */
    resources capability;
    resources used;
    int64_t health_report_ms;
    char *health_report;                  /* NULL if empty */
    struct application_list applications; /* whose masters' containers it holds */
    TAILQ_HEAD(, rm_container) containers;
    const node *own; /* NULL if it is an outside one */
    uint32_t number; /* in the order that they became known */
} managed_node;

typedef struct application {
    rpc_map_entry entry;
    int64_t key[2];
    resourcemanager *rm;
    Yarn__StoredApplication record; /* owns its strings */
    /* A final state from when it is decided, and otherwise 0. Clients see it once it is durable. */
    Yarn__YarnApplicationState ending;
    bool is_admitted; /* the queue counts it */
    bool is_waiting;
    bool is_listed; /* its master is, by the registration that is being read */
    uint32_t placements_saving;
    attempt *attempt;   /* NULL if it has no master, or has ended */
    managed_node *node; /* where it runs, or NULL */
    rpc_timer step, lifetime;
    rpc_incoming *held_submission, *held_kill;
    TAILQ_ENTRY(application) link; /* waiting, on a node, or completed */
} application;

/* Of the nodes that can run applications. */
typedef struct cluster_capacity {
    bool is_current;
    resources total, largest;
    int32_t node_count;
} cluster_capacity;

/* Since this ResourceManager became active. */
typedef struct queue_counts {
    int64_t submitted, completed, killed, failed;
} queue_counts;

struct resourcemanager {
    ha_target ha; /* first, so that one context serves every protocol */
    node *self;
    rpc_server *servers[NODE_MAX_PORTS];
    rpc_client *client;
    elector *elector; /* NULL unless the group elects */
    rpc_timer out_of_contact;
    state_store *store;
    bool is_activating;
    rm_delegation delegation;

    int64_t cluster_timestamp;
    int64_t epoch; /* in the ids of its containers */
    node_keys keys;
    int32_t last_application_id;
    int64_t term_began_ns;
    liveness nodes;
    cluster_capacity capacity;
    resources used;
    int64_t masters_mb; /* of `used`, by simulated masters */
    TAILQ_HEAD(, attempt) asking;
    queue_counts counts;
    rpc_map applications;
    struct application_list waiting, completed;
    size_t completed_count;
};

static inline rpc_host *rm_host(const resourcemanager *rm)
{
    return &rm->self->host;
}

/* applications.c */
application *rm_find_application(const resourcemanager *rm, const Yarn__ApplicationId *id);
/* Copies the record. */
application *rm_submit(resourcemanager *rm, const Yarn__StoredApplication *record);
void rm_recover_application(resourcemanager *rm, const Yarn__StoredApplication *record);
void rm_forget_applications(resourcemanager *rm);
void application_set_state(application *app, Yarn__YarnApplicationState state);
/* `nm` may be NULL. */
void application_set_node(application *app, managed_node *nm);
/* `done` gets the application, and may be NULL. */
void application_save(application *app, rpc_callback *done);
/* Does nothing to one that is already ending. `diagnostics` may be NULL, and is copied. */
void application_end(application *app, Yarn__YarnApplicationState state, const char *diagnostics);

static inline bool application_has_ended(const application *app)
{
    return app->record.state >= APP_STATE(FINISHED);
}

/* scheduler.c */
/* The full path of a queue that exists, and otherwise `name`. */
const char *rm_queue_path(const char *name);
const cluster_capacity *rm_capacity(resourcemanager *rm);
resources rm_maximum_allocation(resourcemanager *rm);
/* Throws if no container may be that size. */
bool rm_check_size(resourcemanager *rm, const Yarn__Resource *wanted, rpc_incoming *call);
int64_t rm_granted_mb(resourcemanager *rm, int64_t wanted_mb);

static inline int64_t rm_free_mb(const managed_node *nm)
{
    return nm->capability.memory_mb - nm->used.memory_mb;
}

/* Begins the application's next attempt. */
void rm_retry(application *app);
/* Accepts a stored application into its queue, or fails it. */
void rm_admit(application *app, bool is_recovered);
/* Frees what an ending application holds. */
void rm_withdraw(application *app);
/* A node's heartbeat finishes what has run its time there, and starts what is waiting. */
void rm_schedule_on(resourcemanager *rm, managed_node *nm);
/* What ran on the node is lost, unless it `is_listed`, and waits for another. */
void rm_vacate(managed_node *nm, bool spares_masterless);

/* rm_nodes.c */
void rm_watch_nodes(resourcemanager *rm);
void rm_forget_nodes(resourcemanager *rm);
/* The record of a node that a recovered application runs on, and that is yet to register. */
managed_node *rm_expect_node(resourcemanager *rm, const char *host, int32_t port);

#endif
