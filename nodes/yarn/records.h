/* YARN's small messages and its exceptions, for both ends of its protocols. */
#ifndef NODES_YARN_RECORDS_H
#define NODES_YARN_RECORDS_H

#include "proto/yarn.pb-c.h"
#include "rpc/exception.h"

#define YARN_EXCEPTION RPC_HADOOP "yarn.exceptions.YarnException"
#define YARN_NOT_FOUND_EXCEPTION RPC_HADOOP "yarn.exceptions.ApplicationNotFoundException"
#define YARN_RESOURCE_EXCEPTION RPC_HADOOP "yarn.exceptions.InvalidResourceRequestException"
#define YARN_LABEL_EXCEPTION RPC_HADOOP "yarn.exceptions.InvalidLabelResourceRequestException"
#define YARN_NOT_REGISTERED_EXCEPTION                                                              \
    RPC_HADOOP "yarn.exceptions.ApplicationMasterNotRegisteredException"
#define YARN_MASTER_REQUEST_EXCEPTION                                                              \
    RPC_HADOOP "yarn.exceptions.InvalidApplicationMasterRequestException"
#define YARN_ATTEMPT_NOT_FOUND_EXCEPTION                                                           \
    RPC_HADOOP "yarn.exceptions.ApplicationAttemptNotFoundException"
#define YARN_RELEASE_EXCEPTION RPC_HADOOP "yarn.exceptions.InvalidContainerReleaseException"
#define YARN_CONTAINER_EXCEPTION RPC_HADOOP "yarn.exceptions.InvalidContainerException"
#define YARN_NULL_EXCEPTION "java.lang.NullPointerException"

/* Masters know this refusal by its words. */
#define YARN_ALREADY_REGISTERED "Application Master is already registered : "

/* Sets an optional number. */
#define YARN_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

static inline Yarn__ApplicationId yarn_application_id(int64_t cluster_timestamp, int32_t number)
{
    Yarn__ApplicationId id = YARN__APPLICATION_ID__INIT;
    YARN_SET(&id, cluster_timestamp, cluster_timestamp);
    YARN_SET(&id, id, number);
    return id;
}

static inline Yarn__Resource yarn_resource(int64_t memory_mb, int64_t cores)
{
    Yarn__Resource resource = YARN__RESOURCE__INIT;
    YARN_SET(&resource, memory, memory_mb);
    YARN_SET(&resource, virtual_cores, (int32_t)cores);
    return resource;
}

/* `host` is borrowed. */
static inline Yarn__NodeId yarn_node_id(const char *host, int32_t port)
{
    Yarn__NodeId id = YARN__NODE_ID__INIT;
    id.host = (char *)host;
    YARN_SET(&id, port, port);
    return id;
}

static inline int32_t yarn_next_response_id(int32_t id)
{
    return id == INT32_MAX ? 0 : id + 1;
}

/* For showing only. IEEE division rounds the same way everywhere, so replies stay identical. */
static inline float yarn_fraction(int64_t part, int64_t whole)
{
    return whole > 0 ? (float)part / (float)whole : 0;
}

#endif
