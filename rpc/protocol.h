/* A protocol is a service from a .proto file, its name on the wire, and a table with one row per
 * method. Clients and servers share the table; a client-only table leaves the handlers NULL. */
#ifndef RPC_PROTOCOL_H
#define RPC_PROTOCOL_H

#include <protobuf-c/protobuf-c.h>

#include "rpc/base.h"

typedef struct rpc_incoming rpc_incoming;

/* Decides whether a call may be repeated when nobody knows if it ran. Never sent. */
typedef enum rpc_marking {
    RPC_UNMARKED,
    RPC_IDEMPOTENT,
    RPC_AT_MOST_ONCE,
} rpc_marking;

/* How a method takes its server's read/write lock while it is served. */
typedef enum rpc_lock_mode {
    RPC_LOCK_NONE,
    RPC_LOCK_READ,
    RPC_LOCK_WRITE,
} rpc_lock_mode;

/* `request` is the method's decoded request, and is gone when the handler returns. The handler
 * answers `call` once, now or later (rpc/server.h). */
typedef void rpc_handler(void *context, rpc_incoming *call, const void *request);

typedef struct rpc_method {
    const char *name;
    rpc_handler *handler;
    rpc_marking marking;
    rpc_lock_mode lock;
    int64_t service_ns;      /* how long a simulated handler is held by default */
    void (*operation)(void); /* optional: tells a handler that several rows share what to do */
} rpc_method;

typedef struct rpc_protocol {
    const char *name;
    uint64_t version;
    const ProtobufCServiceDescriptor *service;
    const rpc_method *methods;
    size_t method_count;
    /* Optional. Runs when a handler takes a call, before the lock and the service time. To turn
     * the call away it throws and returns false. */
    bool (*admit)(void *context, rpc_incoming *call);
} rpc_protocol;

#endif
