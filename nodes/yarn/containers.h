/* How containers and their nodes are named and reached, for every end of YARN's protocols. What
 * these return is in the host's scratch memory. */
#ifndef NODES_YARN_CONTAINERS_H
#define NODES_YARN_CONTAINERS_H

#include "nodes/hadoop.h"
#include "nodes/yarn/records.h"
#include "proto/yarn_container.pb-c.h"
#include "rpc/message.h"

#define CONTAINER_STATE(name) YARN__CONTAINER_STATE__C_##name
#define FINAL_STATUS(name) YARN__FINAL_APPLICATION_STATUS__APP_##name

/* A message with its defaults: YARN_NEW(host, container_id). */
#define YARN_NEW(host, name) rpc_message_new(rpc_scratch(host), &yarn__##name##__descriptor)
/* Room for a repeated field of messages. */
#define YARN_LIST(host, count) rpc_arena_alloc(rpc_scratch(host), (count) * sizeof(void *))

/* Hadoop's ContainerExitStatus. */
enum {
    EXIT_ABORTED = -100,
    EXIT_KILLED_BY_MASTER = -105,
    EXIT_KILLED_BY_RM = -106,
    EXIT_INVALID = -1000,
};

enum {
    CONTAINER_EPOCH_SHIFT = 40,

    JOB_CONTAINER_MB = 1024,
};

/* Has no padding, so it serves as a map's key. With `number` 0 it names an attempt. */
typedef struct container_key {
    int64_t cluster_timestamp;
    int32_t application, attempt;
    int64_t number;
} container_key;

/* Both take NULL, and a missing part counts as 0. */
container_key attempt_key_of(const Yarn__ApplicationAttemptId *id);
container_key container_key_of(const Yarn__ContainerId *id);
Yarn__ApplicationAttemptId *attempt_id_of(rpc_host *host, container_key key);
Yarn__ContainerId *container_id_of(rpc_host *host, container_key key);
char *attempt_name(rpc_host *host, container_key key);
char *container_name(rpc_host *host, container_key key);

static inline bool same_application(container_key one, container_key other)
{
    return one.cluster_timestamp == other.cluster_timestamp && one.application == other.application;
}

/* `diagnostics` is borrowed. */
Yarn__ContainerStatus *container_status(rpc_host *host, container_key key,
                                        Yarn__ContainerState state, int32_t exit_status,
                                        const char *diagnostics);

/* What a launch context has a container do, in place of its command. */
typedef struct launch_plan {
    int32_t containers;   /* above 0: be a master, and run this many */
    int64_t container_ms; /* how long this one, or each of a master's, runs; -1: until stopped */
} launch_plan;

/* False if a variable of the environment is not a number within its limits. */
bool launch_plan_read(const Yarn__ContainerLaunchContext *launch, launch_plan *plan);
Yarn__ContainerLaunchContext *launch_plan_write(rpc_host *host, launch_plan plan);

/* The host by which a master reaches this node: no resolver knows a node's name over TCP. */
const char *yarn_reachable_host(const node *nm);
/* One of this cluster's own NodeManagers, by its name or its address; or NULL. */
node *yarn_find_node(const node *self, const char *host, int32_t port);
node *yarn_find_node_named(const node *self, const char *name);

#endif
