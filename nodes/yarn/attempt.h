/* The ResourceManager's side of an application that has a master, simulated or outside: one attempt
 * at a time, with what it asks for and what it holds. None of it is stored. A new active learns it
 * again from the nodes' registrations and the master's requests. */
#ifndef NODES_YARN_ATTEMPT_H
#define NODES_YARN_ATTEMPT_H

#include "nodes/yarn/resourcemanager.h"
#include "proto/yarn_master.pb-c.h"

typedef struct container_ask {
    rpc_map_entry entry;
    int64_t key[2]; /* priority, request id */
    TAILQ_ENTRY(container_ask) link;
    int64_t memory_mb;
    int32_t count;
} container_ask;

typedef enum container_phase {
    CONTAINER_ALLOCATED, /* its master is yet to hear of it */
    CONTAINER_ACQUIRED,
    CONTAINER_RUNNING,
    CONTAINER_COMPLETED, /* its master is yet to hear of that */
    CONTAINER_REPORTED,  /* and is yet to show that it heard */
} container_phase;

typedef struct rm_container {
    rpc_map_entry entry;
    container_key key;
    attempt *owner;
    managed_node *node; /* NULL once it has completed */
    int64_t memory_mb;
    int64_t ask_key[2];
    container_phase phase;
    bool is_listed; /* by the registration that is being read */
    int32_t exit_status;
    const char *diagnostics; /* a constant */
    rpc_timer expiry;
    TAILQ_ENTRY(rm_container) on_node, in_news;
} rm_container;

struct attempt {
    application *app;
    container_key key; /* with the number of the master's own container, if it has one */
    int64_t last_sequence;
    rpc_timer liveness;

    bool is_registered;
    int32_t rpc_port;
    char *host, *tracking_url;
    float progress;                        /* only shown */
    Yarn__AllocateResponse *last_response; /* kept, for a retry; or NULL */

    rpc_map asks_by_key, blacklist, nodes_with_token, containers;
    TAILQ_HEAD(ask_list, container_ask) asks; /* those with a count, most urgent first */
    TAILQ_ENTRY(attempt) link; /* in the scheduler's `asking`, while there are such */
    /* The containers that are allocated, completed or reported, for the next allocate. */
    TAILQ_HEAD(, rm_container) news;
    size_t news_count;
    resources used;
    int64_t accounted_ms; /* by the steady clock: the record counts `used` up to then */

    struct master_launch *launch;
};

static inline bool application_is_unmanaged(const application *app)
{
    return !app->record.memory_mb;
}

/* With its master's container. */
static inline resources application_holdings(const application *app)
{
    resources held = app->attempt ? app->attempt->used : (resources){0};
    if (app->node)
        resources_add(&held, app->record.memory_mb, 1);
    return held;
}

/* attempt.c */
/* For the record's current attempt. Does nothing for an application that has no master. */
void attempt_begin(application *app);
/* Frees all that the application's attempt holds, if it has one. */
void attempt_end(application *app);
/* Starts the next attempt, or fails the application. */
void attempt_fail(attempt *self, int32_t exit_status, const char *why);
/* The master is alive, or has just been launched. */
void attempt_heard(attempt *self);
/* The master's container has been placed: stores that, and then launches it. */
void attempt_launch(attempt *self);
int64_t attempt_next_container(attempt *self);
application *rm_application_of(const resourcemanager *rm, container_key key);
/* NULL unless `key` is of the current attempt of an application that has not ended. */
attempt *rm_find_attempt(const resourcemanager *rm, container_key key);

/* rm_containers.c */
void attempt_ask(attempt *self, const int64_t key[2], int64_t memory_mb, int32_t count);
void attempt_forget_containers(attempt *self);
/* Brings the record's `task_mb_ms` and `task_core_ms` up to now. */
void attempt_account(attempt *self);
/* Gives a node's free memory to the attempts that ask. */
void rm_allocate_on(resourcemanager *rm, managed_node *nm);
/* Moves on what the reply to an allocate has told. */
void attempt_news_told(attempt *self);
void attempt_release(attempt *self, container_key key);
/* Spares those that are `is_listed`. */
void rm_abort_containers(managed_node *nm);
/* Sets `is_listed` on what a registering node lists, for the rm_vacate that must follow. If the
 * node `is_new` to this ResourceManager, the containers of earlier ones are recovered. */
void rm_reconcile(resourcemanager *rm, managed_node *nm,
                  const Yarn__RegisterNodeManagerRequest *request, bool is_new);
/* Takes a heartbeat's statuses, and says which to kill and which to forget. */
void rm_take_statuses(resourcemanager *rm, managed_node *nm, const Yarn__NodeStatus *status,
                      Yarn__NodeHeartbeatResponse *response);

/* rm_tokens.c. What these give is in scratch memory. */
yarn_token *rm_amrm_token(const attempt *self);
Yarn__NMToken *rm_nm_token(const attempt *self, const managed_node *nm);
Yarn__Container *rm_describe_container(const rm_container *container);
void rm_draw_amrm_key(resourcemanager *rm, Yarn__StoredApplication *record);
bool rm_find_amrm_token(void *context, rpc_bytes identifier, rpc_token_secret *secret,
                        rpc_exception *refusal);
Yarn__NodeId *rm_reachable_node_id(rpc_host *host, const managed_node *nm);

#endif
